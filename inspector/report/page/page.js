// Draws the answers that page.c has put in the page. The target's text only ever becomes text nodes.
"use strict";

const BOX_HEIGHT = 26;
const BOX_LEVELS = 8;
const WAIT_HEIGHT = 30;
const MOST_ROWS = 10;
const MOST_PARTIES = 20;
const MOST_GROUPS = 100;
const MOST_NAMES = 50;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child));
  return made;
}

const span = (className, text) => element("span", className, text);

function button(text, action) {
  const made = element("button", "", text);
  made.disabled = !action;
  made.onclick = action;
  return made;
}

function readAnswer(name) {
  return JSON.parse(document.getElementById(`${name}-answer`)?.textContent ?? "{}");
}

function addSection(id, title, answer, ...children) {
  const reasons = (answer.reasons ?? []).map((why) => element("p", "warning", `Incomplete: ${why}`));
  if (!children.some((child) => child) && !reasons.length) return;
  const section = element("section", "", element("h2", "", title), ...children, ...reasons);
  section.id = id;
  document.querySelector("main").append(section);
}

function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

const count = (number) => number.toLocaleString("en");
const share = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;

// Shows controls and changes of direction as escapes, as the text output does.
function plain(text) {
  const escape = (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replace(/[\p{Cc}\p{Cf}]/gu, escape);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

// Memory

function placeBox(box, { name, bytes }, start, whole, level, hue) {
  box.title = `${name}: ${size(bytes)}`;
  box.style.left = share(start, whole);
  box.style.width = share(bytes, whole);
  box.style.top = `${level * BOX_HEIGHT}px`;
  box.style.setProperty("--hue", hue);
  return box;
}

const hueOf = (index) => (210 + index * 47) % 360;

function sizeRow(bytes, whole, label) {
  const cells = [size(bytes), span("faint", share(bytes, whole)), label];
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

function drawRegions(memory) {
  const regions = (memory.regions ?? [])
    .map((region) => ({ name: plain(region.name), bytes: region.resident ?? region.touched }))
    .filter((region) => region.bytes > 0)
    .sort((one, other) => other.bytes - one.bytes);
  const whole = regions.reduce((sum, region) => sum + region.bytes, 0);
  if (!whole) return null;
  const bar = element("div", "boxes");
  bar.style.height = `${BOX_HEIGHT}px`;
  let start = 0;
  regions.forEach((region, index) => {
    const box = element("div", "", region.bytes > whole / 25 && `${region.name} ${size(region.bytes)}`);
    bar.append(placeBox(box, region, start, whole, 0, hueOf(index)));
    start += region.bytes;
  });
  const title = `${size(whole)} ${memory.resident === null ? "in use" : "resident"}, by region`;
  const rows = regions.map((region) => sizeRow(region.bytes, whole, region.name));
  const table = element("details", "", element("summary", "", title), element("table", "", ...rows));
  return element("div", "card", table, bar);
}

function makeTree(flames) {
  const nodes = flames.map(({ name, bytes }) => ({ name: plain(name), bytes, children: [] }));
  flames.forEach(({ parent }, index) => {
    if (!index) return;
    nodes[index].parent = nodes[parent];
    nodes[parent].children.push(nodes[index]);
  });
  for (const node of nodes) node.children.sort((one, other) => other.bytes - one.bytes);
  return nodes[0];
}

function drawHolders(card, focus) {
  const open = (node) => () => drawHolders(card, node);
  const trail = element("div");
  for (let node = focus; node; node = node.parent)
    trail.prepend(node.parent ? " › " : "", button(node.name, node === focus ? null : open(node)));
  trail.append(span("faint", `  ${size(focus.bytes)}`));

  const boxes = element("div", "boxes");
  let levels = 0;
  function addBoxes(parent, start, level, hue) {
    parent.children.forEach((node, index) => {
      if (level === BOX_LEVELS || node.bytes < focus.bytes / 400) return;
      const box = button(node.bytes > focus.bytes / 30 && node.name, open(node));
      boxes.append(placeBox(box, node, start, focus.bytes, level, hue ?? hueOf(index)));
      levels = Math.max(levels, level + 1);
      addBoxes(node, start, level + 1, hue ?? hueOf(index));
      start += node.bytes;
    });
  }
  addBoxes(focus, 0, 0);
  boxes.style.height = `${levels * BOX_HEIGHT}px`;

  const table = element("table");
  function list(most) {
    const listed = focus.children.slice(0, most);
    const rest = listed.reduce((left, node) => left - node.bytes, focus.bytes);
    const more = focus.children.length - listed.length;
    const label = more
      ? button(`${count(more)} more, and what is too small to list`, () => list(Infinity))
      : span("faint", "itself, and what is too small to list");
    table.replaceChildren(
      ...listed.map((node) => sizeRow(node.bytes, focus.bytes, button(node.name, open(node)))),
      rest ? sizeRow(rest, focus.bytes, label) : "",
    );
  }
  list(MOST_ROWS);
  card.replaceChildren(trail, boxes, table);
  return card;
}

function addMemory(memory, holders) {
  const tree = holders.flames?.[0]?.bytes && makeTree(holders.flames);
  const reasons = [...new Set([...(memory.reasons ?? []), ...(holders.reasons ?? [])])];
  addSection("memory", "Memory", { reasons }, drawRegions(memory),
    tree && element("p", "", "Each box keeps alive the boxes under it. Click one to look inside."),
    tree && drawHolders(element("div", "card"), tree));
}

// Waits

const keyOfWho = (who) => `${who.kind} ${who.id}`;
const nameOfWho = (who) => `${who.kind} ${who.name ? `"${plain(who.name)}"` : who.id ?? "unknown"}`;

const sizeOf = (owners) => owners.reduce((sum, owner) => sum + owner.size, 0);
const nameOfGroup = (owners) =>
  sizeOf(owners) > 1 ? `${count(sizeOf(owners))} ${owners[0].who.kind}s` : nameOfWho(owners[0].who);

function describeWait({ kind, expression, object, timeout }) {
  const what = expression ?? (object && `${object.type} at ${object.address}`);
  return plain(`${kind}${what ? ` ${what}` : ""}${timeout && kind !== "sleep" ? ", with a timeout" : ""}`);
}

// Returns a party for each group that waits for somebody, and for each of those it waits for.
function findParties(owners, deadlocked) {
  const holdersOf = (party) => party.wait?.holders ?? [];
  const holders = new Map(owners.flatMap(holdersOf).map((who) => [keyOfWho(who), who]));
  const parties = new Map([...holders].map(([key, who]) => [key, { who, size: 1, fate: who.fate }]));
  for (const { key, who, wait, size } of owners) {
    // The first of a group may hold something that the others do not.
    const others = holders.has(key) ? size - 1 : 0;
    parties.set(key, { who, wait, size: size - others });
    if (others) parties.set(`after ${key}`, { who: { kind: who.kind, id: "like it" }, wait, size: others });
  }
  const waiters = [...parties].filter(([, party]) => holdersOf(party).length);
  waiters.sort(([, one], [, other]) => other.size - one.size);

  // Deadlocks come first, and each holder follows its waiter, so that the arrows are short.
  const shown = new Map();
  function visit(key) {
    if (shown.has(key) || !parties.has(key) || shown.size === MOST_PARTIES) return;
    shown.set(key, { ...parties.get(key), row: shown.size });
    holdersOf(parties.get(key)).map(keyOfWho).forEach(visit);
  }
  [...deadlocked, ...waiters.map(([key]) => key)].forEach(visit);
  return { shown, omitted: sizeOf(waiters.filter(([key]) => !shown.has(key)).map(([, party]) => party)) };
}

function drawArrows(parties, deadlocked) {
  const WIDTH = 90;
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const picture = shape("svg", { width: WIDTH, height: parties.size * WAIT_HEIGHT });
  for (const [key, { row, wait }] of parties) {
    for (const holder of wait?.holders.map(keyOfWho).filter((each) => parties.has(each)) ?? []) {
      const other = parties.get(holder).row;
      const from = (row + 0.5) * WAIT_HEIGHT + 5;
      const to = (other + 0.5) * WAIT_HEIGHT - 5;
      const bend = WIDTH - Math.min(WIDTH + 20, (other < row ? 44 : 22) + 12 * Math.abs(other - row));
      const d = `M${WIDTH} ${from}C${bend} ${from} ${bend} ${to} ${WIDTH - 1} ${to}m-7 -4l7 4l-7 4`;
      const isCycle = deadlocked.has(key) && deadlocked.has(holder);
      picture.append(shape("path", { d, class: isCycle ? "warning" : "" }));
    }
  }
  return picture;
}

function addWaits(owners, deadlocked) {
  const { shown, omitted } = findParties(owners, deadlocked);
  if (!shown.size) return;
  const rows = [...shown].map(([key, party]) => {
    const { wait, fate } = party;
    const name = nameOfGroup([party]);
    const row = element("div", "", span(deadlocked.has(key) ? "heading warning" : "heading", name),
      wait && span("faint", party.size > 1 ? " wait: " : " waits: "), wait && describeWait(wait),
      fate && span("warning", " no longer exists"), deadlocked.has(key) && span("warning", " (deadlocked)"));
    row.title = row.textContent;
    return row;
  });
  addSection("waits", "Waits", {}, element("p", "", "An arrow leads from a waiter to the one who has to act."),
    element("div", "card waits", drawArrows(shown, deadlocked), element("div", "", ...rows)),
    omitted && element("p", "", `${count(omitted)} more waiters are not drawn.`));
}

// Threads and tasks

const placeOf = (frame) => plain(`${frame.file ?? frame.module}${frame.line ? `:${frame.line}` : ""}`);
const functionOf = (frame) => plain(frame.qualname ?? frame.function ?? "?");
const keyOfFrame = (frame) => `${functionOf(frame)} ${placeOf(frame)}`;

function drawFrames(frames) {
  return frames.flatMap((frame) => [
    frame._folded && element("div", "warning", `… ${count(frame._folded)} more frames repeat those above`),
    element("div", "", span("name", functionOf(frame)), " ", span("faint", placeOf(frame))),
    frame.source && element("div", "detail", plain(frame.source)),
    ...Object.entries(frame.locals ?? {}).map(([name, value]) =>
      element("div", "detail faint", plain(`${name} = ${value.repr}`))),
  ]);
}

function drawGroup(owners, deadlocked) {
  const [first] = owners;
  const isGrave = first.signal || deadlocked.has(first.key);
  const state = first.signal ?? (first.wait ? `waiting (${first.wait.kind})` : first.state);
  const frame = first.frames?.[0];
  const names = owners.flatMap((owner) => owner.names).slice(0, MOST_NAMES);
  const raised = first.raising ?? first.exception;
  const details = element("details", "card",
    element("summary", "", span(isGrave ? "heading warning" : "heading", nameOfGroup(owners)), ` ${state ?? ""}`,
      frame && " in ", frame && span("name", functionOf(frame))),
    sizeOf(owners) > 1 &&
      element("div", "faint", names.join(", "), sizeOf(owners) > names.length && ", …", "; the first is shown"),
    first.wait && element("div", "", `Waits: ${describeWait(first.wait)}`),
    raised && element("div", "warning", plain(`Raised ${(raised.value ?? raised).repr ?? raised.type}`)),
    ...drawFrames(first.frames ?? []),
    first.damage && element("div", "warning", plain(`Frames are missing: ${first.damage}`)));
  details.open = Boolean(isGrave);
  return details;
}

function addOwners(id, title, answer, owners, deadlocked) {
  const rank = (owner) => (owner.signal ? 2 : Number(deadlocked.has(owner.key)));
  const keyOf = (owner) => rank(owner) ? owner.key
    : JSON.stringify([owner.state, owner.wait?.kind, owner.exception?.type, [...new Set(owner.frames?.map(keyOfFrame))]]);
  const textOf = (owner) => `${owner.names} ${owner.frames?.map(keyOfFrame)}`.toLowerCase();
  const list = element("div");
  const filter = element("input");
  filter.placeholder = filter.ariaLabel = "Filter by name, function or file";
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase();
    const groups = groupBy(owners.filter((owner) => !wanted || textOf(owner).includes(wanted)), keyOf);
    groups.sort((one, other) => rank(other[0]) - rank(one[0]));
    list.replaceChildren(...groups.slice(0, MOST_GROUPS).map((group) => drawGroup(group, deadlocked)));
    if (groups.length > MOST_GROUPS)
      list.append(element("p", "", `${count(groups.length - MOST_GROUPS)} more; the filter finds them.`));
  };
  filter.oninput();
  const omitted = answer[`${id}_omitted`];
  addSection(id, `${title} (${count(sizeOf(owners))}${omitted ? " and more" : ""})`, answer,
    owners.length > MOST_ROWS && filter, owners.length && list,
    omitted && element("p", "", `${count(omitted)} more groups are not in this page.`));
}

function main() {
  const [stack, tasks] = [readAnswer("stack"), readAnswer("tasks")];
  const owner = (row, who) => ({
    ...row, who, key: keyOfWho(who), size: row._size ?? row._group.length,
    names: row._group.map((member) => plain(member.name ?? member.id ?? member.address)),
  });
  const threads = (stack.threads ?? []).map((row) =>
    owner(row, { kind: "thread", id: row.id ?? row.ident, name: row.name }));
  const taskRows = (tasks.tasks ?? []).map((row) =>
    owner(row, { kind: "task", id: row.object?.address, name: row.name }));
  const deadlocks = [...(stack.deadlocks ?? []), ...(tasks.deadlocks ?? [])];
  const deadlocked = new Set(deadlocks.flatMap(({ members }) => members.map(keyOfWho)));
  addMemory(readAnswer("memory"), readAnswer("holders"));
  addWaits([...threads, ...taskRows], deadlocked);
  addOwners("threads", "Threads", stack, threads, deadlocked);
  if (taskRows.length) addOwners("tasks", "Tasks", tasks, taskRows, deadlocked);
}

main();
