#include "tagging/conll.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "base/errors.h"

namespace stringbp::tagging {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::array kConlluFields = {"ID",    "FORM", "LEMMA",  "UPOS", "XPOS",
                                      "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"};
constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  while (!text.empty() && text.front() == ' ') text.remove_prefix(1);
  return text;
}

bool StartsWith(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

// The names in "# global.columns = ID FORM", in capitals; none for any other line.
std::vector<std::string> DeclaredFields(std::string_view line) {
  const size_t equals = line.find('=');
  if (equals == kNowhere || Trimmed(line.substr(1, equals - 1)) != "global.columns") return {};
  std::string names(line.substr(equals + 1));
  for (char& letter : names) letter += letter >= 'a' && letter <= 'z' ? 'A' - 'a' : 0;
  std::istringstream words(names);
  return {std::istream_iterator<std::string>(words), {}};
}

bool ConsistsOf(std::string_view text, const char* characters) {
  return !text.empty() && text.find_first_not_of(characters) == kNowhere;
}

bool IsWordId(std::string_view cell) { return ConsistsOf(cell, "0123456789"); }
bool IsAnyId(std::string_view cell) { return ConsistsOf(cell, "0123456789-.") && cell[0] >= '0'; }

bool IsQuoted(std::string_view cell) {
  return cell.size() > 2 && cell.front() == '"' && cell.back() == '"';
}

[[noreturn]] void Fail(size_t line, const std::string& message) {
  throw InputError("line " + std::to_string(line) + ": " + message);
}

}  // namespace

ConllFile::ConllFile(std::string text, std::optional<bool> only_tabs)
    : text_(std::move(text)), only_tabs_(only_tabs) {
  const std::vector<Line> lines = Lines();
  FindLayout(lines);
  tokens_.reserve(lines.size());
  Cells cells;
  for (const Line& line : lines) {
    Split(Text(line), cells);
    if (cells.empty()) {
      EndSequence();
    } else if (IsComment(Text(line), cells.size())) {
      continue;
    } else if (!id_column_ || *id_column_ >= cells.size()) {
      AddToken(line, cells);
    } else if (const std::string_view id = cells[*id_column_]; IsWordId(id)) {
      if (id == "1") EndSequence();
      AddToken(line, cells);
    } else if (!IsAnyId(id)) {
      Fail(line.number, "a line of CoNLL-U has a word's number for its ID, or starts with #");
    }
  }
  if (tokens_.empty()) return;
  const auto is_all_quoted = [&](const Line& line) {
    Split(Text(line), cells);
    return std::all_of(cells.begin(), cells.end(), IsQuoted);
  };
  if (std::all_of(tokens_.begin(), tokens_.end(), is_all_quoted)) {
    Fail(tokens_[0].number,
         "every cell is in quotes, which would be read as part of its text; "
         "save the file without them");
  }
  if (!fields_.empty() && fields_.size() != width_) {
    Fail(tokens_[0].number, "the number of columns is " + std::to_string(width_) +
                                ", but global.columns names " + std::to_string(fields_.size()));
  }
}

char ConllFile::SeparatorOf(std::string_view line) const {
  return only_tabs_.value_or(has_tabs_) || line.find('\t') != kNowhere ? '\t' : ' ';
}

void ConllFile::Split(std::string_view line, Cells& cells) const {
  cells.clear();
  const char separator = SeparatorOf(line);
  for (size_t begin = 0, end; begin < line.size(); begin = end + 1) {
    end = std::find(line.begin() + begin, line.end(), separator) - line.begin();
    if (end > begin || separator == '\t') cells.push_back(Trimmed(line.substr(begin, end - begin)));
  }
}

// The first line that cannot be a comment shows the separator and the width.
void ConllFile::FindLayout(const std::vector<Line>& lines) {
  const auto is_token = [&](const Line& line) { return line.size && Text(line)[0] != '#'; };
  const auto first = std::find_if(lines.begin(), lines.end(), is_token);
  for (auto line = lines.begin(); line != first && fields_.empty(); ++line) {
    fields_ = DeclaredFields(Text(*line));
  }
  if (first != lines.end()) {
    has_tabs_ = SeparatorOf(Text(*first)) == '\t';
    Cells cells;
    Split(Text(*first), cells);
    width_ = cells.size();
    if (fields_.empty() && width_ == kConlluFields.size() && IsAnyId(cells[0])) {
      fields_.assign(kConlluFields.begin(), kConlluFields.end());
    }
  }
  const auto id = std::find(fields_.begin(), fields_.end(), "ID");
  if (id != fields_.end()) id_column_ = id - fields_.begin();
  is_numbered_ =
      width_ > 1 && std::all_of(first, lines.end(), [&](const Line& line) {
        return !is_token(line) || IsAnyId(Text(line).substr(0, Text(line).find_first_of(" \t")));
      });
}

bool ConllFile::IsComment(std::string_view line, size_t num_cells) const {
  if (line[0] != '#') return false;
  if (id_column_ == 0u || (!fields_.empty() && num_cells != width_)) return true;
  if (has_tabs_ && width_ > 1 && num_cells == 1) return true;
  if (offsets_.back() < int64_t(tokens_.size())) return false;  // Within a sequence.
  return is_numbered_ || (has_tabs_ && (StartsWith(line, "# ") || (width_ && num_cells != width_)));
}

void ConllFile::EndSequence() {
  if (offsets_.back() < int64_t(tokens_.size())) offsets_.push_back(tokens_.size());
}

// Lines without the spaces around them, and then a blank one. A line ends with LF, CRLF or CR.
std::vector<ConllFile::Line> ConllFile::Lines() const {
  const std::string_view text = text_;
  std::vector<Line> lines;
  for (size_t begin = 0, end; begin < text.size(); begin = end + 1) {
    // Files that were joined have a mark wherever one of them began.
    if (text.substr(begin, kByteOrderMark.size()) == kByteOrderMark) begin += kByteOrderMark.size();
    for (end = begin; end < text.size() && text[end] != '\n' && text[end] != '\r';) ++end;
    const std::string_view line = Trimmed(text.substr(begin, end - begin));
    lines.push_back(
        {size_t(line.data() - text.data()), uint32_t(line.size()), uint32_t(lines.size() + 1)});
    if (text.substr(end, 2) == "\r\n") ++end;
  }
  lines.push_back({});
  return lines;
}

void ConllFile::AddToken(const Line& line, const Cells& cells) {
  if (tokens_.empty()) width_ = cells.size();
  if (cells.size() != width_) {
    Fail(line.number, "the number of columns is " + std::to_string(cells.size()) +
                          ", but on line " + std::to_string(tokens_[0].number) + " it is " +
                          std::to_string(width_) + "; give every token the same columns" +
                          (only_tabs_.value_or(has_tabs_) ? " between tabs" : "") +
                          ", with a blank line between sequences");
  }
  if (const auto empty = std::find(cells.begin(), cells.end(), ""); empty != cells.end()) {
    Fail(line.number, "column " + std::to_string(empty - cells.begin() + 1) +
                          " is empty; write _ there, and one tab between columns");
  }
  tokens_.push_back(line);
}

Column ConllFile::Read(const std::vector<size_t>& columns) const {
  if (columns.empty()) throw std::logic_error("there are no columns to read");
  Column result;
  result.ids.reserve(tokens_.size());
  Cells cells;
  std::string joined;
  for (const Line& line : tokens_) {
    Split(Text(line), cells);
    joined.clear();
    const bool is_unclear = std::any_of(columns.begin(), columns.end() - 1, [&](size_t column) {
      return cells.at(column).find('+') != kNowhere;
    });
    for (const size_t column : columns) {
      if (!joined.empty()) joined += is_unclear ? '\t' : '+';
      joined += cells.at(column);
    }
    result.Add(joined);
  }
  return result;
}

std::string ConllFile::WithLabels(const std::vector<std::string>& names,
                                  const std::vector<int32_t>& labels, size_t column) const {
  std::string out;
  Cells cells;
  size_t copied = 0;
  for (size_t token = 0; token < tokens_.size(); ++token) {
    const std::string_view line = Text(tokens_[token]);
    const std::string& label = names.at(labels.at(token));
    Split(line, cells);
    const std::string_view old = column < width_ ? cells[column] : line.substr(line.size());
    const size_t begin = old.data() - text_.data();
    out.append(text_, copied, begin - copied);
    if (column >= width_) out += width_ == 1 ? '\t' : SeparatorOf(line);
    out += label;
    copied = begin + old.size();
  }
  return out.append(text_, copied);
}

}  // namespace stringbp::tagging
