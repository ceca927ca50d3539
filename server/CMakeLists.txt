add_library(lowdim_server
  address.cc
  limits.cc
  model_cache.cc
  options.cc
  server.cc
  api/call.cc
  api/fit_upload.cc
  api/jobs.cc
  api/models.cc
  api/parse.cc
  api/queries.cc
  api/service.cc
  convert/documents.cc
  convert/report.cc
  convert/spec.cc
  convert/vectors.cc
  jobs/fit_job.cc
  jobs/job_runner.cc
  jobs/upload_file.cc
  store/collector.cc
  store/file.cc
  store/folder_blob_store.cc
  store/new_blob.cc
  store/sqlite.cc
  store/sqlite_blobs.cc
  store/sqlite_catalog.cc
  store/sqlite_jobs.cc
  store/sqlite_models.cc
  store/sqlite_schema.cc
  store/store.cc)
target_link_libraries(lowdim_server
  PUBLIC lowdim_core lowdim_proto spdlog::spdlog
  PRIVATE lowdim_health_proto gRPC::grpc++_reflection CLI11::CLI11 SQLite::SQLite3 PkgConfig::xxhash)
set_source_files_properties(options.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim-server main.cc)
target_link_libraries(lowdim-server PRIVATE lowdim_server)
