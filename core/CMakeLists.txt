add_library(lowdim_core
  base/buffer.cc
  base/column_moments.cc
  base/column_ranges.cc
  base/components.cc
  base/context.cc
  base/feature_rows.cc
  base/kernels.cc
  base/priority.cc
  base/progress.cc
  base/random.cc
  base/simd.cc
  base/sparse_rows.cc
  base/status.cc
  base/thread_pool.cc
  base/utf8.cc
  io/format.cc
  io/section_reader.cc
  io/section_writer.cc
  io/verify.cc
  features/document.cc
  features/featurizers.cc
  features/image/box_filter.cc
  features/image/decoder.cc
  features/image/image_featurizer.cc
  features/image/jpeg.cc
  features/image/png.cc
  features/image/pnm.cc
  features/input.cc
  features/metric.cc
  features/records.cc
  features/row_store.cc
  features/sparse_featurizer.cc
  features/text/analyzer.cc
  features/text/text_featurizer.cc
  features/text/text_options.cc
  features/vector_featurizer.cc
  neighbors/byte_rows.cc
  neighbors/exact_search.cc
  neighbors/hnsw_build.cc
  neighbors/hnsw_graph.cc
  neighbors/hnsw_index.cc
  neighbors/hnsw_walk.cc
  neighbors/inverted_index.cc
  neighbors/neighbor_index.cc
  neighbors/panel_scan.cc
  neighbors/panel_tree.cc
  neighbors/postings.cc
  neighbors/shared_index.cc
  neighbors/sketch.cc
  eigen/chebyshev.cc
  eigen/dense.cc
  eigen/factor_plan.cc
  eigen/inverse.cc
  eigen/lobpcg.cc
  eigen/ordering.cc
  eigen/smallest.cc
  eigen/sparse_kernels.cc
  eigen/sparse_lu.cc
  eigen/sparse_lu_solve.cc
  eigen/sparse_matrix.cc
  eigen/tall.cc
  quality/estimate.cc
  quality/intrinsic_dim.cc
  quality/relevance.cc
  quality/shape.cc
  quality/trustworthiness.cc
  quality/unfolding.cc
  reducers/autoencoder/fit.cc
  reducers/autoencoder/kernels.cc
  reducers/autoencoder/layer.cc
  reducers/autoencoder/layer_pass.cc
  reducers/autoencoder/losses.cc
  reducers/autoencoder/network.cc
  reducers/autoencoder/objective.cc
  reducers/autoencoder/options.cc
  reducers/autoencoder/scaling.cc
  reducers/autoencoder/training.cc
  reducers/linear/centered_rows.cc
  reducers/linear/lda.cc
  reducers/linear/linear_map.cc
  reducers/linear/pca.cc
  reducers/linear/projection.cc
  reducers/linear/scatter.cc
  reducers/linear/smoothed_pca.cc
  reducers/linear/whitening.cc
  reducers/lle/coarse.cc
  reducers/lle/embedding.cc
  reducers/lle/fit.cc
  reducers/lle/layout.cc
  reducers/lle/lle_map.cc
  reducers/lle/local_grams.cc
  reducers/lle/neighborhoods.cc
  reducers/lle/variants.cc
  reducers/lle/weights.cc
  reducers/methods.cc
  reducers/mmda/class_pairs.cc
  reducers/mmda/fit.cc
  reducers/mmda/sdp.cc
  reducers/mmda/soft_min.cc
  reducers/reducer.cc
  reducers/training_set.cc
  retrieval/attribute_index.cc
  retrieval/binary_coder.cc
  retrieval/classifier.cc
  retrieval/coordinate_space.cc
  retrieval/corpus.cc
  retrieval/input_space.cc
  retrieval/merge.cc
  retrieval/placements.cc
  retrieval/ranking.cc
  retrieval/segment.cc
  retrieval/selection.cc
  retrieval/term_index.cc
  model/fit.cc
  model/map.cc
  model/model_file.cc
  model/spec.cc
  model/training_data.cc
  model/warnings.cc
  selection/candidates.cc
  selection/compare.cc
  selection/evaluate.cc
  selection/exam.cc
  selection/folds.cc
  selection/measure.cc
  selection/round.cc
  selection/tuning.cc
  selection/workbench.cc)
target_include_directories(lowdim_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(lowdim_core
  PUBLIC absl::statusor fmt::fmt Threads::Threads
  PRIVATE lowdim::algebra $<BUILD_INTERFACE:hnswlib::headers> hwy::hwy METIS::METIS
    PkgConfig::xxhash absl::strings absl::flat_hash_map ICU::uc stemmer::stemmer
    PNG::PNG JPEG::JPEG PkgConfig::exif)

# Highway leaves this target out unless asked. It counts bits in one instruction.
set_property(SOURCE base/kernels.cc base/simd.cc PROPERTY COMPILE_DEFINITIONS HWY_WANT_AVX3_DL)

# Fused multiply-adds appear only where the kernels ask for them, so that a distance has the same
# bits whichever kernel computes it.
set_source_files_properties(base/kernels.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# hnswlib copies its labels through pointers that are not aligned.
if(LOWDIM_SANITIZE MATCHES undefined)
  set_property(SOURCE neighbors/hnsw_build.cc PROPERTY COMPILE_OPTIONS -fno-sanitize=alignment)
endif()
