#include "client/cli/arguments/flags.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "client/cli/arguments/filter_parser.h"
#include "client/cli/failure.h"

namespace lowdim::cli {
namespace {

using schema::Field;

// Returns what stands for the value in the help.
std::string TypeName(const std::vector<const Field*>& fields) {
  if (fields[0]->enum_type() != nullptr) {
    std::vector<std::string> words;
    for (const Field* field : fields)
      std::ranges::copy(schema::WordsOf(*field->enum_type()), std::back_inserter(words));
    return absl::StrJoin(words, "|");
  }
  if (schema::IsList(*fields[0])) return "N,N,...|none";
  return fields[0]->type() == Field::TYPE_STRING   ? "TEXT"
         : fields[0]->type() == Field::TYPE_DOUBLE ? "X"
                                                   : "N";
}

void AddTableFlags(CLI::App& app, TableOptions& table) {
  using tables::DateOrder;
  const auto add_list = [&](const char* flag, std::vector<std::string>& columns, const char* help) {
    return app.add_option(flag, columns, help)
        ->type_name("COLUMN,...")
        ->delimiter(',')
        ->allow_extra_args(false);
  };
  const std::vector<CLI::Option*> options = {
      app.add_option("--label-column", table.label_column, "Default: one named label")
          ->type_name("COLUMN")
          ->excludes("--labels"),
      app.add_option("--id-column", table.id_column,
                     "Default: one named id, or else row numbers from 0")
          ->type_name("COLUMN"),
      app.add_option("--text-column", table.text_column,
                     "The inputs are texts, in this column or JSON Lines key")
          ->type_name("COLUMN"),
      add_list("--ignore-columns", table.ignored_columns,
               "Columns or JSON Lines keys to leave out"),
      add_list("--metadata-columns", table.metadata_columns, "Kept for filters, and no features"),
      add_list("--feature-columns", table.feature_columns,
               "Features, even if they look like counters, names or remarks"),
      add_list("--category-columns", table.category_columns,
               "Categories, even if they hold numbers"),
      app.add_flag("--by-position", table.by_position,
                   "Take the columns in order, whatever the model calls its own"),
      app.add_flag_callback(
          "--header", [&] { table.has_header = true; }, "The first row names the columns"),
      app.add_flag_callback(
             "--no-header", [&] { table.has_header = false; }, "The first row is data")
          ->excludes("--header"),
      AddChoice<char>(
          app, "--separator",
          {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}},
          table.separator, "Default: found from the file"),
      AddChoice<char>(app, "--decimal", {{"point", '.'}, {"comma", ','}}, table.decimal_mark,
                      "Default: found from the file"),
      AddChoice<DateOrder>(app, "--dates",
                           {{"day-first", DateOrder::kDayFirst},
                            {"month-first", DateOrder::kMonthFirst},
                            {"year-first", DateOrder::kYearFirst},
                            {"none", DateOrder::kNone}},
                           table.date_order, "Default: found from the file")};
  Group("Tables (a COLUMN is its name, first, last, or its number from 1)", options);
}

}  // namespace

std::string FlagFor(const std::string& name) {
  return "--" + absl::StrReplaceAll(name, {{"_", "-"}});
}

std::string OppositeOf(const std::string& name) {
  return FlagFor(name == "color" ? "gray" : "no_" + name);
}

std::string Expectation(const std::vector<const Field*>& fields) {
  if (fields[0]->enum_type() != nullptr) return "one of " + TypeName(fields);
  if (schema::IsList(*fields[0])) return "a list such as 500,250";
  return fields[0]->type() == Field::TYPE_DOUBLE ? "a number" : "a count";
}

void ParseFlag(const std::string& text, const Field& field, schema::Message& message) {
  if (schema::Parse(text, field, message)) return;
  throw CLI::ValidationError(FlagFor(schema::NameOf(field)),
                             Quoted(text) + " is not " + Expectation({&field}));
}

CLI::Option* AddFlag(CLI::App& app, const std::vector<const Field*>& fields,
                     const std::string& help, const TakeValue& take) {
  const std::string name = schema::NameOf(*fields[0]);
  if (fields[0]->type() != Field::TYPE_BOOL)
    return app.add_option_function<std::string>(FlagFor(name), take, help)
        ->type_name(TypeName(fields))
        ->check(MustBeUtf8);
  CLI::Option* flag = app.add_flag_function(
      FlagFor(name), [take](int64_t votes) { take(votes > 0 ? "yes" : "no"); }, help);
  // A switch has an opposite if leaving it out differs from turning it off.
  if (fields[0]->has_presence()) {
    app.add_flag_callback(
        OppositeOf(name), [take] { take("no"); }, "The opposite of " + FlagFor(name));
  }
  return flag;
}

CLI::Option* AddField(CLI::App& app, schema::Message& message, const std::string& name,
                      const std::string& help) {
  const Field* field = message.GetDescriptor()->FindFieldByName(name);
  return AddFlag(
      app, {field}, help.empty() ? schema::HelpFor(*field) : help,
      [field, &message](const std::string& given) { ParseFlag(given, *field, message); });
}

uint32_t ParseCount(const std::string& flag, const std::string& given) {
  if (uint32_t value = 0; absl::SimpleAtoi(given, &value)) return value;
  throw CLI::ValidationError(flag, Quoted(given) + " is not a count");
}

CLI::Option* AddSize(CLI::App& app, const std::string& flag,
                     const std::function<schema::Message*()>& owner, const std::string& prefix,
                     const std::string& help) {
  const auto parse = [=](const std::string& given) {
    const std::vector<std::string> sides = absl::StrSplit(given, absl::ByAnyChar("xX"));
    const auto set = [&](const std::string& text, const char* side) {
      return schema::Parse(text, *owner()->GetDescriptor()->FindFieldByName(prefix + side),
                           *owner());
    };
    if (sides.size() > 2 || !set(sides.front(), "width") || !set(sides.back(), "height"))
      throw CLI::ValidationError(flag, Quoted(given) + " is not a size such as 32x24");
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("WIDTHxHEIGHT");
}

std::string MustBeUtf8(const std::string& given) { return IsUtf8(given) ? "" : "it must be UTF-8"; }

void Group(const std::string& name, const std::vector<CLI::Option*>& options) {
  for (CLI::Option* option : options) option->group(name);
}

void AddModelId(CLI::App& app, std::string& id) {
  app.add_option("ID", id, "The model")->required()->check(MustBeUtf8);
}

void AddJobFlags(CLI::App& app, schema::Message& request, JobOptions& job, bool with_csv) {
  AddField(app, request, "request_id", "Makes it safe to run the same command again");
  app.add_flag("--no-wait", job.no_wait, "Print the job's ID once it is stored");
  AddFormat(app, job.format, with_csv);
}

CLI::Option* AddFilter(CLI::App& app, schema::Message& request) {
  const auto parse = [&request](const std::string& given) {
    const Field* field = request.GetDescriptor()->FindFieldByName("filter");
    try {
      request.GetReflection()->MutableMessage(&request, field)->CopyFrom(ParseFilter(given));
    } catch (const Failure& failure) {
      throw CLI::ValidationError("--filter", failure.what());
    }
  };
  const char* help =
      "Only documents that pass, as in 'label = cat and (year >= 2000 or tag in (a, b))'";
  return app.add_option_function<std::string>("--filter", parse, help)
      ->type_name("CONDITION")
      ->check(MustBeUtf8);
}

CLI::Option* AddVersion(CLI::App& app, schema::Message& request) {
  return AddField(app, request, "version", "Default: the active one");
}

CLI::Option* AddMode(CLI::App& app, schema::Message& request, const std::string& by_default) {
  return AddField(app, request, "mode",
                  "Rank by coordinates, the inputs themselves, binary codes, the first two fused, "
                  "or a text's words and vectors together. Default: " +
                      by_default);
}

void AddInput(CLI::App& app, InputOptions& input) {
  CLI::Option* path =
      app.add_option("INPUT", input.path,
                     "A folder of images or texts; a table as text, Parquet, Arrow or .xlsx; a "
                     ".npy, .npz, .mtx, .h5ad, .fvecs, IDX, JSON Lines, image or text "
                     "file; or - for standard input");
  app.add_option("--text", input.texts, "A text, in place of INPUT; may be repeated")
      ->allow_extra_args(false)
      ->excludes(path);
  app.add_flag("--lines", input.lines, "Each line of INPUT is a text")->needs(path);
  app.add_option("--encoding", input.encoding,
                 "Of text files, such as latin1, gbk or utf-16. Default: UTF-8")
      ->type_name("NAME")
      ->needs(path);
  app.add_option("--exclude", input.excluded,
                 "Leave a folder's files or folders out, such as '*.gz'. May be repeated")
      ->type_name("PATTERN")
      ->allow_extra_args(false)
      ->needs(path);
  AddChoice<v1::Markup>(app, "--markup",
                        {{"html", v1::MARKUP_HTML},
                         {"markdown", v1::MARKUP_MARKDOWN},
                         {"none", v1::MARKUP_UNSPECIFIED}},
                        input.markup,
                        "Of texts. Default: as a whole file's name ends, and else none");
  app.add_option("--labels", input.labels_path, "One label a line, .npy or IDX")->type_name("FILE");
  app.add_option("--sheet", input.sheet, "Of an .xlsx file. Default: the first")
      ->type_name("NAME")
      ->needs(path);
  app.add_option("--array", input.array,
                 "The matrix of an .npz, .h5ad or HDF5 file, such as layers/counts. Default: X")
      ->type_name("NAME")
      ->needs(path);
  app.add_flag("--transpose", input.transposes, "Each column of a .mtx file is an input")
      ->needs(path);
  app.add_option_function<uint64_t>(
         "--max-unpacked-bytes", [&](uint64_t bytes) { input.unpack_limit.given = bytes; },
         "Of a compressed file, such as 10GiB. Default: 250 times its size, or 64 MiB if that is "
         "more")
      ->transform(CLI::AsSizeValue(false))
      ->type_name("SIZE")
      ->needs(path);
  AddTableFlags(app, input.table);
}

}  // namespace lowdim::cli
