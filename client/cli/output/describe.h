// Models and jobs in words, for people.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "lowdim/v1/job.pb.h"
#include "lowdim/v1/model.pb.h"
#include "proto/schema/options.h"

namespace lowdim::cli {

// These return lines of a name and a value. They leave out the warnings.
std::string DescribeReport(const v1::FitReport& report);
std::string DescribeModel(const v1::Model& model);

// Spells a value of an enum in plain words, as in "smoothed pca".
template <typename Enum>
std::string WordFor(Enum value) {
  std::string word = schema::WordOf(value);
  std::ranges::replace(word, '-', ' ');
  return word;
}

std::string ByteSize(uint64_t bytes);
std::string Time(const google::protobuf::Timestamp& time);

// Returns one line of a description, with the name padded so that the values align.
std::string Field(std::string_view name, std::string_view value);

// Returns a sentence that names the search mode, and the classifier if the reply has one.
template <typename Reply>
std::string AnsweredBy(const Reply& reply) {
  const std::string mode = WordFor(reply.mode());
  if constexpr (requires { reply.classifier(); }) {
    return "Answered by the " + WordFor(reply.classifier()) + " classifier, in " + mode + " mode.";
  }
  return "Ranked in " + mode + " mode.";
}

// Says what became of each column of a table. Of a wide one, those of numbers are only counted.
std::string DescribeColumns(const v1::FitReport& report);

}  // namespace lowdim::cli
