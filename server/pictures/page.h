// HTML pages that hold all that they show, and may load nothing.
#pragma once

#include <string_view>

#include "core/base/context.h"
#include "server/pictures/scatter.h"
#include "server/pictures/thumbnails.h"

namespace lowdim::server {

// Up to where the body's content goes. A page needs no end.
void BeginPage(std::string_view printable_title, TextFile& file);

// `thumbnails` may be null.
Status WriteScatterPage(const Scatter& scatter, const Thumbnails* thumbnails, TextFile& file,
                        const Context& context);

}  // namespace lowdim::server
