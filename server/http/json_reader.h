// Reads protobuf's JSON form into messages, within the limits.
//
// Protobuf's own reader would not do. It flattens [[1, 2], [3, 4]] into one vector, takes the last
// of two keys, names no field by its path, and allocates before any limit can apply.
#pragma once

#include <google/protobuf/message.h>

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/limits.h"
#include "server/memory/share.h"

namespace lowdim::server {

// Fills one request from its URL and its body. Where several messages make up the request, a name
// belongs to the first that has it.
class RequestBuilder {
 public:
  RequestBuilder(const Limits& limits, Share& memory) : limits_(limits), memory_(memory) {}

  using Targets = std::span<google::protobuf::Message* const>;

  // Sets a field, such as spec.lle.neighbors, to a text. A repeated field may be given many times.
  Status SetParameter(const std::string& path, const std::string& text, Targets targets);

  // Reads one object. It may repeat what a parameter has set, but not differ from it. `place` leads
  // the paths in errors, as "records[3]" does.
  Status ReadObject(std::string_view json, Targets targets, const std::string& place = "");

  // Returns whether a parameter, or a key of an object with no `place`, has named this field.
  bool WasGiven(const google::protobuf::FieldDescriptor* field) const {
    return given_.contains(field);
  }

 private:
  class Events;
  using Slot = std::pair<google::protobuf::Message*, const google::protobuf::FieldDescriptor*>;

  Status CountPart();

  const Limits& limits_;
  Share& memory_;
  size_t parts_ = 0;
  std::set<Slot> parameters_;
  std::set<const google::protobuf::FieldDescriptor*> given_;
};

}  // namespace lowdim::server
