// The work of each kind of job.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/earlier_map.h"
#include "server/jobs/job_context.h"
#include "server/records/stored_records.h"
#include "server/store/store.h"

namespace lowdim {
class Model;
}

namespace lowdim::server {

// A job's records, in memory.
struct Training {
  Records records;
  uint64_t position = 0;
  std::unique_ptr<NewBlob> rewritten;  // This file has just these records, if one was asked for.
  EarlierMap earlier = {};
};

struct ReadOptions {
  bool rewrites = false;
  bool encodes = false;  // The records are an upload, which the model's encoder has yet to see.
  std::optional<Packing> packing = std::nullopt;
};

// Plans how a refit packs its inputs in memory. For images and dense vectors it reads all the
// model's records.
StatusOr<std::optional<Packing>> PlanPacking(const JobContext& run, const Context& context);

StatusOr<Training> ReadTraining(StoredRecords stored, const ReadOptions& how, const JobContext& run,
                                const Context& context);

// Runs one attempt at a fit or a refit. It reads the records, chooses any automatic settings, and
// calls FitVersion.
Status RunFitJob(const JobContext& run, const Context& context);

// Fits, saves and publishes. `version` has the requested spec, and whatever the job has found.
Status FitVersion(Training training, const v1::Spec& settled, NewVersion version,
                  const JobContext& run, const Context& context);

// Stores the live documents as a version without a map, for a purge that leaves too few for one.
// Returns `fit_error` if the model has a map, and enough documents to keep it.
Status PurgeWithoutMap(const Status& fit_error, const JobContext& run, const Context& context);

// Publishes a model of the records at `training.position`, whose files `version` names.
Status PublishVersion(const Model& model, const Training& training, NewVersion version,
                      const JobContext& run, const Context& context);

Status RunEvaluateJob(const JobContext& run, const Context& context);
Status RunCompareJob(const JobContext& run, const Context& context);

}  // namespace lowdim::server
