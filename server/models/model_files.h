// The two files of a version.
#pragma once

#include <memory>

#include "core/model/model.h"
#include "server/store/new_blob.h"
#include "server/store/store.h"

namespace lowdim::server {

// Each returns a committed blob.
StatusOr<std::unique_ptr<NewBlob>> SaveFitted(const Model& model, const Store& store);
StatusOr<std::unique_ptr<NewBlob>> SaveChanges(const Model& model, const Store& store);

// With its documents at head.saved_position. NOT_FOUND if a file is missing.
StatusOr<Model> LoadVersion(const Head& head, const Store& store);

}  // namespace lowdim::server
