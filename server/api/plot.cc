#include "server/api/handlers.h"
#include "server/api/large_replies.h"
#include "server/convert/spec.h"
#include "server/errors.h"
#include "server/models/model_cache.h"
#include "server/pictures/comparison_sheet.h"
#include "server/pictures/page.h"
#include "server/pictures/scatter.h"

namespace lowdim::server {
namespace {

constexpr size_t kTitleCharacters = 200;

int WidthOf(const v1::PlotRequest& request) { return request.has_width() ? request.width() : 960; }

Status CheckRequest(const v1::PlotRequest& request) {
  constexpr uint32_t kLeastSide = 400;
  constexpr uint32_t kMostSide = 4000;
  if (request.model_id().empty() == request.job_id().empty())
    return InvalidArgument("set either model_id or job_id");
  if (!v1::PictureFormat_IsValid(request.format())) return UnknownEnum("format", request.format());
  for (const uint32_t side : {request.has_width() ? request.width() : kLeastSide,
                              request.has_height() ? request.height() : kLeastSide}) {
    if (side < kLeastSide || side > kMostSide) {
      return InvalidArgument("a side of the picture is {}; it must be from {} to {}", side,
                             kLeastSide, kMostSide);
    }
  }
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::PlotRequest::GetReflection()->ListFields(request, &fields);
  if (!request.job_id().empty() && fields.back()->number() >= v1::PlotRequest::kVersionFieldNumber)
    return InvalidArgument("{} applies to the picture of a model, not of a job",
                           fields.back()->name());
  return OkStatus();
}

std::unique_ptr<Canvas> CanvasFor(const v1::PlotRequest& request, int height, TextFile& file) {
  return request.format() == v1::PICTURE_FORMAT_PNG ? MakePngCanvas(WidthOf(request), height, file)
                                                    : MakeSvgCanvas(WidthOf(request), height, file);
}

Status PlotJob(const v1::PlotRequest& request, TextFile& file, const Backend& backend) {
  LOWDIM_ASSIGN_OR_RETURN(const v1::Job job, backend.store.catalog->GetJob(request.job_id()));
  const v1::Comparison& comparison =
      job.has_comparison() ? job.comparison() : job.report().tuning().comparison();
  if (comparison.trials().empty()) {
    return Error(
        StatusCode::kFailedPrecondition, "job {} {}", job.id(),
        HasEnded(job) ? "compared no specs, so there is nothing to draw" : "has not ended");
  }
  const std::string title =
      Printable(request.has_title() ? request.title() : job.model_id(), kTitleCharacters);
  const ComparisonSheet sheet(title, comparison, job.sketches(), WidthOf(request));
  if (request.format() == v1::PICTURE_FORMAT_HTML) BeginPage(title, file);
  const std::unique_ptr<Canvas> canvas = CanvasFor(request, sheet.height(), file);
  sheet.Draw(*canvas);
  return canvas->Finish();
}

// Returns nothing if the documents have no thumbnails.
StatusOr<std::optional<ImageShape>> ThumbnailShape(const v1::PlotRequest& request,
                                                   const v1::Model& model, const Map& map) {
  const size_t values = map.input_size();
  const ImageShape asked{request.thumbnail_width(), request.thumbnail_height()};
  if (asked.width == 0 && asked.height == 0) {
    if (model.input_kind() != v1::INPUT_KIND_IMAGE) return std::nullopt;
    // An imported file may describe its images otherwise than its map has them.
    const v1::ImageOptions& image = model.spec().image();
    const ImageShape described{image.width(), image.height(), image.color()};
    if (std::max(described.width, described.height) > values || described.values() != values)
      return std::nullopt;
    return described;
  }
  if (request.format() != v1::PICTURE_FORMAT_HTML || map.kind() != InputKind::kVector ||
      map.rules()->traits.is_sparse)
    return InvalidArgument("a size of thumbnails applies only to the HTML page of dense vectors");
  if (asked.values() == values) return asked;
  return InvalidArgument("thumbnails of {} by {} have {} pixels, but the vectors have {} values",
                         asked.width, asked.height, asked.values(), values);
}

Status PlotModel(const v1::PlotRequest& request, TextFile& file, const Backend& backend,
                 const Call& call) {
  const Context context(nullptr, call.check_stop);
  const std::string& id = request.model_id();
  LOWDIM_RETURN_IF_ERROR(CheckId(id, "model_id", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open,
                          backend.models.Open(id, ModelCache::Need::kDocuments, request.version()));
  if (!open.corpus().rules().has_map) return NoMapYet();
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion stored,
                          backend.store.catalog->Describe(id, open.head.version));
  const v1::Model& model = stored.model;
  LOWDIM_ASSIGN_OR_RETURN(const std::optional<ImageShape> shape,
                          ThumbnailShape(request, model, open.map()));
  constexpr size_t kBytesPerDocument = 96;
  LOWDIM_RETURN_IF_ERROR(call.memory.Add(open.corpus().size() * kBytesPerDocument));
  LOWDIM_ASSIGN_OR_RETURN(Scatter scatter,
                          ScatterOf(request, model, open.map(), open.corpus(), backend.limits));
  scatter.title = Printable(request.has_title() ? request.title() : id, kTitleCharacters);
  if (request.format() == v1::PICTURE_FORMAT_HTML) {
    if (!shape) return WriteScatterPage(scatter, nullptr, file, context);
    const Thumbnails thumbnails(*open.map().parts().extractor.featurizer, *shape,
                                scatter.points.size());
    return WriteScatterPage(scatter, &thumbnails, file, context);
  }
  const int height = request.has_height() ? request.height() : 640;
  const std::unique_ptr<Canvas> canvas = CanvasFor(request, height, file);
  DrawScatter(scatter, WidthOf(request), height, *canvas);
  return canvas->Finish();
}

}  // namespace

Status Answer(const v1::PlotRequest& request, const WriteReply<v1::PlotResponse>& write,
              const Backend& backend, const Call& call) {
  LOWDIM_RETURN_IF_ERROR(CheckRequest(request));
  if (request.format() == v1::PICTURE_FORMAT_PNG)
    LOWDIM_RETURN_IF_ERROR(
        call.memory.Add(sizeof(uint32_t) * WidthOf(request) * std::max(request.height(), 640U)));
  ReplySink sink(write);
  TextFile file(sink);
  LOWDIM_RETURN_IF_ERROR(request.job_id().empty() ? PlotModel(request, file, backend, call)
                                                  : PlotJob(request, file, backend));
  return sink.Flush();
}

}  // namespace lowdim::server
