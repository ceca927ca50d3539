// Sets one field of a message from a value of JSON, or from a parameter of a URL.
#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>
#include <variant>

namespace lowdim::server {

using Scalar = std::variant<bool, int64_t, uint64_t, double, std::string>;

// Sets the field, or adds to it if it is repeated. Returns false if the value is not of its type.
//
// As in protobuf's JSON form, a number may be a string, and bytes are in base64. Beyond that form,
// an enum may be the word that the command line takes, and a Value may be the bare value.
bool SetScalar(Scalar& value, const google::protobuf::FieldDescriptor& field,
               google::protobuf::Message& message);

// Says what one value of the field must be, such as "true or false".
std::string WhatItTakes(const google::protobuf::FieldDescriptor& field);

// Finds a field by its name in JSON or in the .proto file. Returns null if there is none.
const google::protobuf::FieldDescriptor* FieldNamed(const std::string& name,
                                                    const google::protobuf::Descriptor& type);

// Returns the message in a field, or a new one at its end if it is repeated.
google::protobuf::Message& Enter(const google::protobuf::FieldDescriptor& field,
                                 google::protobuf::Message& message);

}  // namespace lowdim::server
