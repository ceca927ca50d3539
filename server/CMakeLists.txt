add_library(lowdim_server
  address.cc
  listener.cc
  options.cc
  server.cc
  worker.cc
  admin/check_store.cc
  admin/commands.cc
  admin/copy_store.cc
  api/authorize.cc
  api/call.cc
  api/documents.cc
  api/fit_upload.cc
  api/jobs.cc
  api/models.cc
  api/parse.cc
  api/plot.cc
  api/queries.cc
  api/service.cc
  api/studies.cc
  api/versions.cc
  convert/candidates.cc
  convert/documents.cc
  convert/filter.cc
  convert/findings.cc
  convert/inputs.cc
  convert/methods.cc
  convert/query_options.cc
  convert/report.cc
  convert/scatter.cc
  convert/spec.cc
  convert/spec_merge.cc
  convert/tuning.cc
  convert/vectors.cc
  jobs/fit_job.cc
  jobs/job_runner.cc
  jobs/study_jobs.cc
  jobs/training.cc
  memory/guard.cc
  memory/process.cc
  models/compactor.cc
  models/export_file.cc
  models/live_model.cc
  models/model_cache.cc
  models/model_files.cc
  monitoring/logging.cc
  monitoring/metrics.cc
  monitoring/metrics_page.cc
  monitoring/readings.cc
  pictures/axes.cc
  pictures/comparison_sheet.cc
  pictures/legend.cc
  pictures/page.cc
  pictures/png_canvas.cc
  pictures/scatter.cc
  pictures/score_chart.cc
  pictures/style.cc
  pictures/svg_canvas.cc
  pictures/text_file.cc
  pictures/thumbnails.cc
  records/change.cc
  records/queries_file.cc
  records/records_file.cc
  records/stored_records.cc
  security/tls.cc
  security/tokens.cc
  store/catalog.cc
  store/collector.cc
  store/file.cc
  store/folder_blob_store.cc
  store/head_cache.cc
  store/new_blob.cc
  store/store.cc
  store/s3/blob_store.cc
  store/s3/client.cc
  store/sql/postgres.cc
  store/sql/postgres_connection.cc
  store/sql/prompt_writes.cc
  store/sql/sqlite.cc
  store/sql/sqlite_connection.cc
  store/tables/blobs.cc
  store/tables/jobs.cc
  store/tables/leases.cc
  store/tables/log.cc
  store/tables/models.cc
  store/tables/schema.cc
  store/tables/versions.cc)
target_link_libraries(lowdim_server
  PUBLIC lowdim_core lowdim_proto spdlog::spdlog
  PRIVATE lowdim_health_proto gRPC::grpc++_reflection CLI11::CLI11 SQLite::SQLite3 PkgConfig::xxhash
    nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::microhttpd PkgConfig::prometheus
    PkgConfig::cairo ICU::uc PNG::PNG PkgConfig::pq CURL::libcurl pugixml::pugixml)

foreach(kind css html js)
  file(READ pictures/page.${kind} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pictures/page.${kind})
endforeach()
configure_file(pictures/page_assets.h.in
  ${PROJECT_BINARY_DIR}/generated/server/pictures/page_assets.h @ONLY)

set_source_files_properties(options.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim-server main.cc)
target_link_libraries(lowdim-server PRIVATE lowdim_server)
