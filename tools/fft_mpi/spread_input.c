/* Rank 0 opens the file first, and tells the others whether they can read their own rows. */
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_files.h"

#include <string.h>
#include <sys/stat.h>

static ceria_status begin_next_page(void *context, ceria_error *error) {
    spread_input *const self = context;
    return self->reader ? next_page(self->reader, self->as_gray, &self->page, error) : CERIA_OK;
}

static ceria_status open_own_reader(void *context, ceria_error *error) {
    spread_input *const self = context;
    if (self->reader)
        return CERIA_OK;
    self->reader = open_reader(self->path, error);
    return self->reader ? begin_next_page(self, error) : error->status;
}

/* What rank 0 tells the others. */
typedef struct announcement {
    spread_input *input;
    struct {
        picture page;
        size_t pages;
        bool can_share;
    } facts;
} announcement;

static ceria_status announce(void *context, ceria_error *error) {
    announcement *const self = context;
    const spread_input *const input = self->input;
    if (open_own_reader(self->input, error) != CERIA_OK)
        return error->status;
    struct stat file;
    self->facts.page = input->page;
    self->facts.page.offsets = NULL;
    self->facts.page.metadata = NULL;
    self->facts.pages = page_count(input->reader);
    self->facts.can_share = strcmp(input->path, "-") != 0 && stat(input->path, &file) == 0 &&
                            S_ISREG(file.st_mode) && can_seek_rows(input->reader);
    return CERIA_OK;
}

static ceria_status hear_first_rank(announcement *news, ceria_error *error) {
    return on_first_rank(news->input->scheduler, "read", announce, news, &news->facts, sizeof news->facts,
                         error);
}

ceria_status open_spread_input(spread_input *input, ceria_error *error) {
    announcement news = {.input = input};
    if (hear_first_rank(&news, error) != CERIA_OK)
        return error->status;
    input->pages = news.facts.pages;
    input->is_shared = news.facts.can_share;
    return input->is_shared ? on_each_rank(input->scheduler, "read", open_own_reader, input, error)
                            : CERIA_OK;
}

typedef struct row_reading {
    picture_reader *reader;
    const spread_page *page;
} row_reading;

static ceria_status read_own_rows(void *context, ceria_error *error) {
    const row_reading *const self = context;
    const spread_page *const page = self->page;
    if (page->rows.shape.height == 0)
        return CERIA_OK;
    const ceria_status status = skip_rows(self->reader, page->first_row, error);
    return status ? status : read_rows(self->reader, page->rows.samples, page->rows.shape.height, error);
}

ceria_status read_spread_page(spread_input *input, spread_page *page, ceria_error *error) {
    ceria_scheduler *const s = input->scheduler;
    if (input->pages_begun++ > 0 && on_each_rank(s, "read", begin_next_page, input, error) != CERIA_OK)
        return error->status;
    announcement news = {.input = input};
    if (!input->is_shared && hear_first_rank(&news, error) != CERIA_OK)
        return error->status;
    *page = allocate_spread_page(s, input->reader ? &input->page : &news.facts.page, input->is_shared);
    if (acquire_rows(page, error) != CERIA_OK)
        return error->status;
    return on_each_rank(s, "read", read_own_rows, &(row_reading){input->reader, page}, error);
}
