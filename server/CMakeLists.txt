add_library(lowdim_server
  address.cc
  limits.cc
  listener.cc
  options.cc
  server.cc
  worker.cc
  api/authorize.cc
  api/call.cc
  api/documents.cc
  api/fit_upload.cc
  api/jobs.cc
  api/models.cc
  api/parse.cc
  api/queries.cc
  api/service.cc
  api/versions.cc
  convert/documents.cc
  convert/filter.cc
  convert/inputs.cc
  convert/methods.cc
  convert/query_options.cc
  convert/report.cc
  convert/spec.cc
  convert/vectors.cc
  jobs/fit_job.cc
  jobs/job_runner.cc
  models/compactor.cc
  models/export_file.cc
  models/live_model.cc
  models/model_cache.cc
  models/model_files.cc
  monitoring/logging.cc
  monitoring/metrics.cc
  monitoring/metrics_page.cc
  monitoring/readings.cc
  records/change.cc
  records/records_file.cc
  records/stored_records.cc
  security/tls.cc
  security/tokens.cc
  store/collector.cc
  store/file.cc
  store/folder_blob_store.cc
  store/head_cache.cc
  store/new_blob.cc
  store/sqlite.cc
  store/sqlite_blobs.cc
  store/sqlite_catalog.cc
  store/sqlite_jobs.cc
  store/sqlite_log.cc
  store/sqlite_models.cc
  store/sqlite_schema.cc
  store/sqlite_versions.cc
  store/store.cc)
target_link_libraries(lowdim_server
  PUBLIC lowdim_core lowdim_proto spdlog::spdlog
  PRIVATE lowdim_health_proto gRPC::grpc++_reflection CLI11::CLI11 SQLite::SQLite3 PkgConfig::xxhash
    nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::microhttpd PkgConfig::prometheus)
set_source_files_properties(options.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim-server main.cc)
target_link_libraries(lowdim-server PRIVATE lowdim_server)
