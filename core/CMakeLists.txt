add_library(lowdim_core
  base/buffer.cc
  base/column_ranges.cc
  base/context.cc
  base/kernels.cc
  base/progress.cc
  base/random.cc
  base/status.cc
  base/thread_pool.cc
  io/format.cc
  io/section_reader.cc
  io/section_writer.cc
  features/metric.cc
  features/row_store.cc
  features/vector_featurizer.cc
  neighbors/byte_rows.cc
  neighbors/components.cc
  neighbors/exact_search.cc
  neighbors/hnsw_build.cc
  neighbors/hnsw_graph.cc
  neighbors/hnsw_index.cc
  neighbors/hnsw_walk.cc
  neighbors/neighbor_index.cc
  neighbors/panel_scan.cc
  eigen/dense.cc
  eigen/factor_plan.cc
  eigen/inverse.cc
  eigen/lobpcg.cc
  eigen/ordering.cc
  eigen/smallest.cc
  eigen/sparse_lu.cc
  eigen/sparse_lu_solve.cc
  eigen/sparse_matrix.cc
  eigen/tall.cc
  quality/trustworthiness.cc
  reducers/methods.cc
  reducers/lle/embedding.cc
  reducers/lle/fit.cc
  reducers/lle/layout.cc
  reducers/lle/lle_map.cc
  reducers/lle/neighborhoods.cc
  reducers/lle/weights.cc
  retrieval/classifier.cc
  retrieval/coordinate_space.cc
  retrieval/corpus.cc
  retrieval/document.cc
  model/fit.cc
  model/model.cc
  model/model_file.cc
  model/spec.cc
  model/warnings.cc)
target_include_directories(lowdim_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(lowdim_core
  PUBLIC absl::statusor fmt::fmt Threads::Threads
  PRIVATE lowdim::algebra hnswlib::headers hwy::hwy METIS::METIS PkgConfig::xxhash absl::strings)

# Fused multiply-adds appear only where the kernels ask for them, so that a distance has the same
# bits whichever kernel computes it.
set_source_files_properties(base/kernels.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
