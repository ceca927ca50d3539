#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/features/names.h"
#include "server/convert/findings.h"
#include "server/convert/spec.h"
#include "server/encoders/encoders.h"
#include "server/jobs/work.h"
#include "server/models/model_cache.h"
#include "server/records/queries_file.h"

namespace lowdim::server {
namespace {

using Warnings = google::protobuf::RepeatedPtrField<std::string>;

// Returns null if the job has no queries.
StatusOr<std::unique_ptr<TestSet>> QueriesOf(const Records& documents, const JobContext& run,
                                             const Context& context) {
  if (run.claim.upload_blob.empty()) return nullptr;
  LOWDIM_ASSIGN_OR_RETURN(TestSet tests, LoadQueries(run.claim.upload_blob, run.store));
  const auto encode = [&] {
    return run.encoders.Complete(tests.records, documents.columns->encoding, Side::kQuery, 0,
                                 run.memory, context.Silent());
  };
  LOWDIM_RETURN_IF_ERROR(OnceThereIsRoom(encode, context));
  return std::make_unique<TestSet>(std::move(tests));
}

// A query's label that no document has takes the spelling of the one class that it looks like.
void RespellLabels(TestSet& tests, const Records& records, Warnings& warnings) {
  std::set<std::string> known = {""};
  for (const Document& document : records.documents) known.insert(document.label);
  std::multimap<std::string, std::string_view> lookalikes;
  for (const std::string& label : known) lookalikes.emplace(LookalikeKey(label), label);
  std::string example;
  for (Document& query : tests.records.documents) {
    if (known.contains(query.label)) continue;
    const std::string key = LookalikeKey(query.label);
    if (key.empty() || lookalikes.count(key) != 1) continue;
    const std::string_view label = lookalikes.find(key)->second;
    example = fmt::format("{} for {}", Quoted(query.label), Quoted(label));
    query.label = label;
  }
  if (example.empty()) return;
  warnings.Add(
      fmt::format("Labels that differ from a class only in letter case or a full stop were taken "
                  "for it, as {}.",
                  example));
}

void WarnOfStrangeLabels(const TestSet& tests, const Records& records, Warnings& warnings) {
  std::set<std::string> known = {""};
  for (const Document& document : records.documents) known.insert(NameKey(document.label));
  const auto is_strange = [&](const Document& query) {
    return !known.contains(NameKey(query.label));
  };
  const std::vector<Document>& queries = tests.records.documents;
  const auto first = std::ranges::find_if(queries, is_strange);
  if (known.size() == 1 || first == queries.end()) return;
  warnings.Add(fmt::format("{} of the {} queries have a label that no document has, such as {}.",
                           std::ranges::count_if(queries, is_strange), queries.size(),
                           Quoted(first->label)));
}

// Labels or IDs that are spelt otherwise than the model's would score 0 without a word.
Status CheckQueries(TestSet* tests, const Records& records, Warnings& warnings) {
  if (tests == nullptr) return OkStatus();
  RespellLabels(*tests, records, warnings);
  WarnOfStrangeLabels(*tests, records, warnings);
  if (!tests->has_judgements()) return OkStatus();
  std::set<std::string> missing;
  for (const Grades& grades : tests->grades) {
    for (const auto& [id, grade] : grades) {
      if (grade > 0) missing.insert(NameKey(id));
    }
  }
  const size_t relevant = missing.size();
  for (const Document& document : records.documents) missing.erase(NameKey(document.id));
  if (missing.size() == relevant) {
    return InvalidArgument("the model has none of the relevant documents, such as {}",
                           Quoted(*missing.begin()));
  }
  if (!missing.empty()) {
    warnings.Add(
        fmt::format("The model lacks {} of the {} relevant documents. They count as missed.",
                    missing.size(), relevant));
  }
  return OkStatus();
}

struct Subject {
  OpenModel open;
  Records records;
};

// Opens the version to study, with its documents at one moment.
StatusOr<Subject> OpenSubject(const JobContext& run, const Context& context) {
  const v1::Job& job = run.claim.job;
  const auto try_to_open = [&] {
    return run.models.Open(job.model_id(), ModelCache::Need::kDocuments, job.study().version());
  };
  while (true) {
    LOWDIM_ASSIGN_OR_RETURN(OpenModel open, OnceThereIsRoom(try_to_open, context));
    StatusOr<StoredRecords> stored =
        StoredRecords::Open(run.store, open.head.generation, open.snapshot->position);
    if (absl::IsAborted(stored.status())) continue;  // A checkpoint got in between.
    LOWDIM_RETURN_IF_ERROR(stored.status());
    LOWDIM_ASSIGN_OR_RETURN(Training training, ReadTraining(*std::move(stored), {}, run, context));
    return Subject{std::move(open), std::move(training.records)};
  }
}

}  // namespace

Status RunEvaluateJob(const JobContext& run, const Context& context) {
  const v1::Job& job = run.claim.job;
  Catalog& catalog = *run.store.catalog;
  LOWDIM_ASSIGN_OR_RETURN(const Subject subject,
                          OpenSubject(run, context.Phase("reading", 0, 0.02)));
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion stored,
                          catalog.Describe(job.model_id(), job.study().version()));
  const v1::Model& model = stored.model;
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec recipe, SpecFromProto(RecipeOf(model), run.limits));
  LOWDIM_ASSIGN_OR_RETURN(const Protocol protocol,
                          ProtocolFromProto(job.study().scoring(), run.limits));
  LOWDIM_ASSIGN_OR_RETURN(const auto tests, QueriesOf(subject.records, run, context));
  Warnings warnings;
  LOWDIM_RETURN_IF_ERROR(CheckQueries(tests.get(), subject.records, warnings));
  const v1::FitReport& report = model.report();
  if (tests == nullptr && (report.tuning().has_comparison() || !report.chosen_by_job().empty())) {
    warnings.Add(
        "The settings were chosen on these documents, so the figures may flatter them a little. "
        "New queries give a fair test.");
  }
  LOWDIM_ASSIGN_OR_RETURN(
      const Evaluation evaluation,
      WithMemoryAdvice(Evaluate(subject.open.snapshot->model, subject.records, recipe, tests.get(),
                                protocol, context.Part(0.02, 1), run.memory),
                       run));
  v1::Job findings;
  findings.set_rows(subject.records.size());
  *findings.mutable_evaluation() = EvaluationToProto(evaluation, protocol);
  findings.mutable_evaluation()->set_version(model.version());
  findings.mutable_evaluation()->mutable_warnings()->MergeFrom(warnings);
  return catalog.Finish(run.claim.lease, findings);
}

Status RunCompareJob(const JobContext& run, const Context& context) {
  const v1::Study& study = run.claim.job.study();
  const std::vector<v1::Spec> candidates(study.candidates().begin(), study.candidates().end());
  std::vector<ModelSpec> specs;
  for (const v1::Spec& candidate : candidates) {
    LOWDIM_ASSIGN_OR_RETURN(specs.emplace_back(), SpecFromProto(candidate, run.limits));
  }
  LOWDIM_ASSIGN_OR_RETURN(const CompareOptions options, OptionsOf(study, run.limits));
  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored,
                          StoredRecords::Open(run.store, run.claim.generation));
  LOWDIM_ASSIGN_OR_RETURN(Training training, ReadTraining(std::move(stored), {}, run,
                                                          context.Phase("reading", 0, 0.02)));
  LOWDIM_ASSIGN_OR_RETURN(const auto tests, QueriesOf(training.records, run, context));
  Warnings warnings;
  LOWDIM_RETURN_IF_ERROR(CheckQueries(tests.get(), training.records, warnings));
  const double end = study.store() ? 0.8 : 1;
  LOWDIM_ASSIGN_OR_RETURN(const Comparison comparison,
                          WithMemoryAdvice(Compare(training.records, specs, tests.get(), options,
                                                   context.Part(0.02, end), run.memory),
                                           run));
  NewVersion version;
  version.findings.set_rows(training.records.size());
  *version.findings.mutable_comparison() = ComparisonToProto(comparison, candidates);
  version.findings.mutable_comparison()->mutable_warnings()->MergeFrom(warnings);
  *version.findings.mutable_sketches() = SketchesToProto(comparison);
  if (!study.store()) return run.store.catalog->Finish(run.claim.lease, version.findings);
  const v1::Spec& winner = candidates[comparison.trials[comparison.winner].candidate];
  *version.description.mutable_requested_spec() = winner;
  version.description.mutable_report()->set_chosen_by_job(run.claim.job.id());
  return FitVersion(std::move(training), winner, std::move(version), run, context.Part(end, 1));
}

}  // namespace lowdim::server
