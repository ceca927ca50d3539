#pragma once

#include <string>

namespace lowdim::server {

// Returns the routes and their messages in OpenAPI 3.1, with the comments of the .proto files.
std::string OpenApiDocument();

}  // namespace lowdim::server
