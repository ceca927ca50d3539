#include "client/cli/commands/session.h"

#include <absl/strings/str_replace.h>

#include "client/cli/failure.h"

namespace lowdim::cli {

void Session::Check(const absl::Status& status) const {
  if (status.ok()) return;
  if (absl::IsUnavailable(status)) {
    throw Failure(
        "the server at {} cannot be reached or is not serving ({}); start lowdim-server, or name "
        "another with --server or LOWDIM_SERVER",
        address_, std::string(status.message()));
  }
  // The server names the API's fields, and this user typed flags.
  throw Failure(
      "{}", absl::StrReplaceAll(status.message(),
                                {{"spec.lle.neighbors", "--neighbors"},
                                 {"spec.lle.regularization", "--regularization"},
                                 {"spec.dim", "--dim"},
                                 {"spec.max_training_rows", "--max-training-rows"},
                                 {"spec.text.language", "--language"},
                                 {"spec.text.stem is true", "--stem is given"},
                                 {"spec.text.stop_words", "--stop-words"},
                                 {"spec.text.vocabulary_size", "--vocabulary-size"},
                                 {"spec.codes.bits", "--bits"},
                                 {"spec.image applies", "--image-size, --color or --gray applies"},
                                 {"spec.text applies", "a flag about texts applies"},
                                 {"spec.image", "--image-size"},
                                 {"header.request_id", "--request-id"},
                                 {"request_id", "--request-id"},
                                 {"max_distance is", "--max-distance is"},
                                 {"set discard_documents", "pass --discard-documents"},
                                 {"packed.columns", "the input's number of columns"},
                                 {"ask to replace it", "pass --replace"}}));
}

}  // namespace lowdim::cli
