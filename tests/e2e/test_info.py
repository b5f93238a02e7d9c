def test_info_names_the_build(target, interpreter):
    version = interpreter.evaluate("sys.version.split()[0]")
    answer = target.json("info")
    assert answer["python"] == version
    assert answer["free_threaded"] is interpreter.free_threaded
    assert answer["debug_build"] is interpreter.debug_build
    assert answer["layout_source"] == ("built-in" if interpreter.stripped else "dwarf")
    assert version in target.text("info")
