// Writes a message in protobuf's JSON form. A field with no presence is always written, so that a
// distance of 0 or an empty list is there for a script to read. Protobuf's own writer can do that
// only by building the whole reply as a tree, at fifty times its size.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace lowdim::server {

// Gives the text to `write` in pieces. Items that were added in encoded form (large_replies.h) are
// written like the others.
Status WriteJson(const google::protobuf::Message& message,
                 const std::function<Status(std::string_view)>& write);

std::string JsonOf(const google::protobuf::Message& message);

}  // namespace lowdim::server
