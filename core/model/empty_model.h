// A model that starts with no documents, and has no map until it is refitted. It searches and
// classifies in the space of its features.
#pragma once

#include <memory>

#include "core/model/model.h"
#include "core/model/spec.h"

namespace lowdim {

// What a model must know of its inputs before it can take one.
struct InputShape {
  InputKind kind;
  size_t size = 0;  // This is the length of dense vectors.
};

struct EmptyModel {
  Model model;
  FeatureSpec features;  // Every default in it is resolved.
};

// Makes a model for inputs like those of `sample`, which brings the columns and is not added.
//
// The sample may be empty for texts, plain vectors and encoded inputs, whose features need no
// learning. Images take their size from it. Tables, counts and standard scaling are learnt from it,
// so it must have some dozens of rows.
StatusOr<EmptyModel> StartModel(InputShape shape, const Records& sample, const ModelSpec& spec,
                                MemoryBudget memory, const Context& context);

// Makes a model that stands in until the kind of input is known, and never takes a document.
StatusOr<Model> BlankModel();

// Returns the reducer of a model without a map.
std::unique_ptr<Reducer> NoReducer();

}  // namespace lowdim
