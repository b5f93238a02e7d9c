#include "command/threads/frames.h"

#include "command/threads/likeness.h"

struct album frames_album(struct request *request)
{
    return album_start(request, request_flag(request, "full") ? REPR_FULL : REPR_BRIEF);
}

bool frames_show_all(const struct request *request)
{
    return report_is_json(request->report) || request_flag(request, "all");
}

void frames_turn_inside_out(frame_pictures *pictures)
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

bool frames_find_sources(struct album *album, frame_pictures *pictures)
{
    vector_for_each (picture, pictures) {
        if (!picture_find_source(album, picture))
            return false;
    }
    return true;
}
