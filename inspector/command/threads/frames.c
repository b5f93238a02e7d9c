#include "command/threads/frames.h"

#include "command/threads/likeness.h"
#include "object/chain.h"

struct album frames_album(struct request *request)
{
    return album_start(request, request_flag(request, "full") ? REPR_FULL : REPR_BRIEF);
}

bool frames_show_all(const struct request *request)
{
    return report_is_json(request->report) || request_flag(request, "all");
}

/* Makes a list that starts at the outermost frame start at the innermost. */
static void turn_inside_out(frame_pictures *pictures)
{
    struct frame_picture *items = pictures->items;
    for (size_t i = 0; i < pictures->count / 2; i++) {
        struct frame_picture outer = items[i];
        items[i] = items[pictures->count - 1 - i];
        items[pictures->count - 1 - i] = outer;
    }
    for (size_t i = 0; i < pictures->count; i++)
        items[i].level = i;
}

bool frames_finish(struct album *album, const frame_list *frames, frame_pictures *pictures)
{
    if (!frames_show_all(album->request))
        likeness_fold(pictures);
    if (!frames || !request_flag(album->request, "locals"))
        return true;
    vector_for_each (picture, pictures) {
        if (!picture->is_folded && !picture->code->is_native &&
            !picture_locals(album, &frames->items[picture->level], picture))
            return false;
    }
    return true;
}

static bool take_entries(struct album *album, address_t traceback, frame_pictures *frames)
{
    struct chain chain = {0};
    while (traceback) {
        struct frame frame;
        struct frame_picture picture;
        int line = 0;
        if (!chain_step(&chain, traceback, "entries of a traceback") ||
            !traceback_open(album->request->python, traceback, &frame, &line, &traceback) ||
            !picture_frame(album, &frame, 0, &picture))
            return false;
        picture.line = line;
        if (!vector_push(frames, picture))
            return false;
    }
    return true;
}

bool frames_take_traceback(struct album *album, address_t traceback, frame_pictures *pictures)
{
    bool is_whole = take_entries(album, traceback, pictures);
    turn_inside_out(pictures);
    return is_whole && frames_finish(album, NULL, pictures);
}

bool frames_find_sources(struct album *album, frame_pictures *pictures)
{
    vector_for_each (picture, pictures) {
        if (!picture_find_source(album, picture))
            return false;
    }
    return true;
}
