// The calls that start a study, which is a job that scores maps: Evaluate and Compare.
#include <cmath>
#include <unordered_map>
#include <utility>

#include "server/api/handlers.h"
#include "server/api/jobs.h"
#include "server/api/rows.h"
#include "server/convert/documents.h"
#include "server/convert/findings.h"
#include "server/convert/spec.h"
#include "server/records/queries_file.h"
#include "server/store/collector.h"

namespace lowdim::server {
namespace {

Status AddJudgements(const v1::Queries& queries, const Limits& limits, TestSet& tests) {
  std::unordered_map<std::string, size_t> rows;
  for (const Document& query : tests.records.documents)
    rows.emplace(NameKey(query.id), rows.size());
  tests.grades.resize(rows.size());
  bool any_relevant = queries.judgements().empty();
  for (int i = 0; i < queries.judgements_size(); ++i) {
    const v1::Judgement& judgement = queries.judgements(i);
    const std::string field = fmt::format("queries.judgements[{}]", i);
    const auto row = rows.find(NameKey(judgement.query_id()));
    if (row == rows.end())
      return InvalidArgument("{} is for {}, which is no query's ID", field,
                             Quoted(judgement.query_id()));
    LOWDIM_RETURN_IF_ERROR(CheckId(judgement.document_id(), field + ".document_id", limits));
    if (!std::isfinite(static_cast<float>(judgement.grade())))
      return InvalidArgument("{}.grade is {}; it must be finite", field, judgement.grade());
    const double earlier = tests.grades[row->second]
                               .emplace(NameKey(judgement.document_id()), judgement.grade())
                               .first->second;
    if (earlier != judgement.grade()) {
      return InvalidArgument("{} grades document {} for query {} as {}, and an earlier one as {}",
                             field, Quoted(judgement.document_id()), Quoted(judgement.query_id()),
                             judgement.grade(), earlier);
    }
    any_relevant |= judgement.grade() > 0;
  }
  return any_relevant ? OkStatus() : InvalidArgument("no judgement has a grade above 0");
}

StatusOr<TestSet> TestsOf(const v1::Queries& queries, const v1::Model& model,
                          const Limits& limits) {
  LOWDIM_ASSIGN_OR_RETURN(InputBatch inputs,
                          InputsOf(queries, KindFromProto(model.input_kind()), model.input_size(),
                                   ColumnsOf(model), limits));
  if (inputs.size() == 0) return InvalidArgument("queries is set, but has no records");
  TestSet tests{.records = {.inputs = inputs.Copy()}};
  LOWDIM_ASSIGN_OR_RETURN(tests.records.documents,
                          DocumentReader(limits).Read(queries.records(), inputs));
  LOWDIM_RETURN_IF_ERROR(AddJudgements(queries, limits, tests));
  return tests;
}

template <typename Request>
Status Submit(const Request& request, JobOnModel& start, v1::Job& job, const Backend& backend,
              const Call& call) {
  if (start.model.input_kind() == v1::INPUT_KIND_UNSPECIFIED)
    return NoDocumentsYet(request.model_id());
  Submission& submission = start.submission;
  v1::Study& study = *submission.job.mutable_study();
  study.set_version(start.model.version());
  *study.mutable_scoring() = request.scoring();
  study.DiscardUnknownFields();
  LOWDIM_RETURN_IF_ERROR(OptionsOf(study, backend.limits).status());
  LOWDIM_RETURN_IF_ERROR(backend.store.catalog->CheckSubmission(submission));
  std::unique_ptr<NewBlob> file;
  if (request.has_queries()) {
    LOWDIM_RETURN_IF_ERROR(call.memory.Add(call.memory.bytes()));  // The queries are copied.
    LOWDIM_ASSIGN_OR_RETURN(const TestSet tests,
                            TestsOf(request.queries(), start.model, backend.limits));
    study.set_queries(tests.records.size());
    LOWDIM_ASSIGN_OR_RETURN(file, SaveQueries(tests, backend.store));
    submission.upload = file->blob();
  }
  StatusOr<v1::Job> submitted = backend.store.catalog->Submit(submission);
  file.reset();
  backend.collector.Wake();
  LOWDIM_ASSIGN_OR_RETURN(job, std::move(submitted));
  return FinishSubmission(job, request.wait(), backend, call);
}

}  // namespace

Status Answer(const v1::EvaluateRequest& request, v1::EvaluateResponse& response,
              const Backend& backend, const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(
      JobOnModel start, BeginJob(request, v1::JOB_KIND_EVALUATE, request.version(), backend, call));
  return Submit(request, start, *response.mutable_job(), backend, call);
}

Status Answer(const v1::CompareRequest& request, v1::CompareResponse& response,
              const Backend& backend, const Call& call) {
  if (request.keep_inactive() && !request.store())
    return InvalidArgument("keep_inactive applies only with store");
  LOWDIM_ASSIGN_OR_RETURN(JobOnModel start,
                          BeginJob(request, v1::JOB_KIND_COMPARE, kActiveVersion, backend, call));
  start.submission.job.set_keep_inactive(request.keep_inactive());
  v1::Study& study = *start.submission.job.mutable_study();
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<v1::Spec> specs,
                          CandidatesOf(request, start.model, backend.limits));
  study.mutable_candidates()->Assign(specs.begin(), specs.end());
  study.set_measure(request.measure());
  if (request.has_max_seconds()) study.set_max_seconds(request.max_seconds());
  study.set_store(request.store());
  return Submit(request, start, *response.mutable_job(), backend, call);
}

}  // namespace lowdim::server
