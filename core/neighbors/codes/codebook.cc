#include "core/neighbors/codes/codebook.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

size_t Even(size_t cols) { return cols + cols % 2; }

// Returns the step, in deviations, that rounds a bell-shaped value best in so many bits.
float StepFor(const CodeField& field) {
  const float reach = 1.35F + 0.33F * static_cast<float>(std::bit_width(field.mask));
  return 2 * reach / static_cast<float>(field.mask + 1);
}

}  // namespace

Codebook::Codebook(const CodeAxes& axes, size_t lines)
    : center_(axes.center),
      fields_(AllotBits(axes.deviations, lines)),
      steps_(fields_.size() * kLanes),
      basis_(axes.directions.rows() == 0 ? 0 : fields_.size(), Even(center_.size()) * kLanes) {
  // An axis that was still in the sample may yet move in a few rows, and must not set their scale.
  const float least_deviation = 1e-3F * std::ranges::max(axes.deviations);
  const size_t kept = std::min(axes.deviations.size(), fields_.size() * kAxesPerField);
  for (size_t axis = 0; axis < kept; ++axis) {
    const size_t field = axis / kAxesPerField;
    steps_[SlotOf(axis)] =
        StepFor(fields_[field]) * std::max(axes.deviations[axis], least_deviation);
    for (size_t col = 0; basis_.rows() > 0 && col < center_.size(); ++col) {
      basis_[field][col / 2 * 2 * kLanes + 2 * (axis % kAxesPerField) + col % 2] =
          static_cast<int16_t>(std::lrint(axes.directions[axis][col] * kIntegerLength));
    }
  }
}

StatusOr<Codebook> Codebook::Load(size_t cols, SectionReader& reader) {
  Codebook book;
  LOWDIM_ASSIGN_OR_RETURN(book.center_, reader.ReadList<float>("codebook.center"));
  LOWDIM_ASSIGN_OR_RETURN(book.fields_, reader.ReadList<CodeField>("codebook.fields"));
  LOWDIM_ASSIGN_OR_RETURN(book.steps_, reader.ReadList<float>("codebook.steps"));
  LOWDIM_ASSIGN_OR_RETURN(book.basis_, reader.ReadMatrix<int16_t>("codebook.basis"));
  const size_t fields = book.fields_.size();
  const auto fits = [](const CodeField& field) {
    return field.mask >> kMaxFieldBits == 0 && field.shift >= 0 &&
           std::cmp_less(field.shift, kLaneBits);
  };
  if (book.center_.size() != cols || fields == 0 || fields > FieldsFor(cols) ||
      !std::ranges::all_of(book.fields_, fits) || book.steps_.size() != fields * kLanes ||
      (book.basis_.rows() != 0 && book.basis_.rows() != fields) ||
      book.basis_.cols() != Even(cols) * kLanes) {
    return reader.Damaged("ends a codebook that does not fit the rows");
  }
  return book;
}

void Codebook::Save(SectionWriter& writer) const {
  writer.WriteList("codebook.center", center_);
  writer.WriteList("codebook.fields", fields_);
  writer.WriteList("codebook.steps", steps_);
  writer.WriteMatrix("codebook.basis", basis_.view());
}

size_t Codebook::lanes() const {
  const size_t last_line = std::ranges::max(fields_, {}, &CodeField::line).line;
  return std::max(kMinCodeLines, last_line + 1) * kLanes;
}

StatusOr<Matrix<uint16_t>> Codebook::Encode(MatrixView<float> rows, const Context& context) const {
  Matrix<uint16_t> codes(rows.rows(), lanes());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.rows(), 128, [&](size_t begin, size_t end) {
    std::vector<float> slots;
    for (size_t row = begin; row < end; ++row) {
      const float squared_length = Project(rows[row], slots);
      PackCode(fields_, steps_.data(), slots.data(), squared_length, codes[row].data());
    }
  }));
  return codes;
}

void Codebook::PrepareQuery(std::span<const float> row, CodeQuery& query) const {
  thread_local std::vector<float> slots;
  const float squared_length = Project(row, slots);
  WeighSlots(fields_, steps_.data(), slots.data(), squared_length, query);
}

float Codebook::Project(std::span<const float> row, std::vector<float>& slots) const {
  thread_local std::vector<float> centered;
  centered.resize(Even(row.size()));
  centered.back() = 0;
  const float squared_length = Center(row, center_.data(), centered.data());
  slots.assign(steps_.size(), 0);
  if (basis_.rows() > 0) {
    ProjectOnBasis(centered, squared_length, basis_.view(), slots.data());
    return squared_length;
  }
  for (size_t field = 0; field < fields_.size(); ++field) {
    const size_t first = field * kAxesPerField;
    std::copy_n(&centered[first], std::min(kAxesPerField, row.size() - first),
                &slots[field * kLanes]);
  }
  return squared_length;
}

StatusOr<CodedRows> CodedRows::Load(MatrixView<float> rows, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(Codebook book, Codebook::Load(rows.cols(), reader));
  LOWDIM_ASSIGN_OR_RETURN(Matrix<uint16_t> codes, reader.ReadMatrix<uint16_t>("codebook.codes"));
  if (codes.rows() != rows.rows() || codes.cols() != book.lanes())
    return reader.Damaged("does not fit the rows");
  return CodedRows{std::move(book), std::move(codes)};
}

void CodedRows::Save(SectionWriter& writer) const {
  book.Save(writer);
  writer.WriteMatrix("codebook.codes", codes.view());
}

}  // namespace lowdim
