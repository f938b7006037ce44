#include "tagging/conll.h"

#include <algorithm>

#include "base/errors.h"

namespace stringbp::tagging {
namespace {

using Cells = std::vector<std::string_view>;

constexpr size_t kConlluWidth = 10;
constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  while (!text.empty() && text.front() == ' ') text.remove_prefix(1);
  return text;
}

char SeparatorOf(std::string_view line) { return line.find('\t') == kNowhere ? ' ' : '\t'; }

void Split(std::string_view line, Cells& cells) {
  cells.clear();
  const char separator = SeparatorOf(line);
  for (size_t begin = 0, end; begin < line.size(); begin = end + 1) {
    end = std::find(line.begin() + begin, line.end(), separator) - line.begin();
    if (end > begin || separator == '\t') cells.push_back(Trimmed(line.substr(begin, end - begin)));
  }
}

bool ConsistsOf(std::string_view text, const char* characters) {
  return !text.empty() && text.find_first_not_of(characters) == kNowhere;
}

bool IsWordId(std::string_view cell) { return ConsistsOf(cell, "0123456789"); }
bool IsAnyId(std::string_view cell) { return ConsistsOf(cell, "0123456789-.") && cell[0] >= '0'; }

[[noreturn]] void Fail(size_t line, const std::string& message) {
  throw InputError("line " + std::to_string(line) + ": " + message);
}

}  // namespace

ConllFile::ConllFile(std::string text) : text_(std::move(text)) {
  const std::vector<Line> lines = Lines();
  Cells cells;
  bool has_tabs = false;
  for (const Line& line : lines) {
    if (!line.size || Text(line)[0] == '#') continue;
    Split(Text(line), cells);
    is_conllu_ = cells.size() == kConlluWidth && IsAnyId(cells[0]);
    has_tabs = SeparatorOf(Text(line)) == '\t';
    break;
  }
  tokens_.reserve(lines.size());
  for (const Line& line : lines) {
    Split(Text(line), cells);
    if (cells.empty()) {
      if (offsets_.back() < int64_t(tokens_.size())) offsets_.push_back(tokens_.size());
    } else if (Text(line)[0] == '#' &&
               (is_conllu_ || (has_tabs && SeparatorOf(Text(line)) == ' '))) {
      continue;
    } else if (!is_conllu_ || IsWordId(cells[0])) {
      AddToken(line, cells);
    } else if (!IsAnyId(cells[0])) {
      Fail(line.number, "a line of CoNLL-U starts with a word's number or with #");
    }
  }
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
    Fail(line.number,
         "the number of columns is " + std::to_string(cells.size()) + ", but on line " +
             std::to_string(tokens_[0].number) + " it is " + std::to_string(width_) +
             "; give every token the same columns, with a blank line between sequences");
  }
  if (const auto empty = std::find(cells.begin(), cells.end(), ""); empty != cells.end()) {
    Fail(line.number, "column " + std::to_string(empty - cells.begin() + 1) +
                          " is empty; write _ there, and one tab between columns");
  }
  tokens_.push_back(line);
}

Column ConllFile::Read(const std::vector<size_t>& columns) const {
  Column result;
  result.ids.reserve(tokens_.size());
  Cells cells;
  std::string joined;
  for (const Line& line : tokens_) {
    Split(Text(line), cells);
    joined.clear();
    for (const size_t column : columns)
      joined.append(joined.empty() ? "" : "+").append(cells.at(column));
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
