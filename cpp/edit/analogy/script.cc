#include "edit/analogy/script.h"

#include <algorithm>

namespace stringbp::edit {

Script::Script(const EditCorpus& corpus, const Aligner& aligner, StringView x, StringView y)
    : corpus_(corpus), x_(x) {
  int read = 0, written = 0, site_written = 0;
  bool in_site = false;
  for (const Edit edit : aligner.Align(x, y)) {
    if (edit != Edit::kCopy && !in_site) {
      sites_.push_back({read, read, {}});
      site_written = written;
    }
    in_site = edit != Edit::kCopy;
    read += edit != Edit::kInsert;
    written += edit != Edit::kDelete;
    if (in_site) {
      sites_.back().end = read;
      sites_.back().inserted = y.substr(site_written, written - site_written);
    }
  }
  if (!has_inner_edits()) return;
  const Counted counted = Count(x);
  for (Site& site : sites_) {
    site.vowels_before = counted.vowels_before[site.begin];
    site.vowels_after = counted.VowelsFrom(site.end);
  }
}

Script::Counted Script::Count(StringView word) const {
  std::vector<int> before(word.size() + 1);
  for (size_t i = 0; i < word.size(); ++i) {
    before[i + 1] = before[i] + (corpus_.BroadClass(word[i]) == kVowel);
  }
  return {word, std::move(before)};
}

bool Script::has_inner_edits() const {
  const auto is_inner = [&](const Site& site) {
    return site.begin > 0 && size_t(site.end) < x_.size();
  };
  return std::any_of(sites_.begin(), sites_.end(), is_inner);
}

// How a site's surroundings in the exemplar compare with those of position `at` in the word.
Application Script::Compare(const Site& site, const Counted& counted, int at) const {
  const StringView word = counted.symbols;
  const int after = at + site.end - site.begin;
  const auto symbol = [](StringView text, int i) {
    return size_t(i) < text.size() ? text[i] : kEnd;
  };
  Application match;
  for (int& i = match.left_match; i < 2; ++i) {
    if (symbol(x_, site.begin - 1 - i) != symbol(word, at - 1 - i)) break;
  }
  for (int& i = match.right_match; i < 2; ++i) {
    if (symbol(x_, site.end + i) != symbol(word, after + i)) break;
  }
  const auto same_class = [&](int in_exemplar, int in_word) {
    return corpus_.BroadClass(symbol(x_, in_exemplar)) == corpus_.BroadClass(symbol(word, in_word));
  };
  match.class_match = same_class(site.begin - 1, at - 1) + same_class(site.end, after);
  match.same_head = x_.substr(0, site.begin) == word.substr(0, at);
  match.same_tail = x_.substr(site.end) == word.substr(after);
  match.same_from_start = site.begin == at;
  match.same_from_end = x_.size() - site.end == word.size() - after;
  match.same_vowels_before = site.vowels_before == counted.vowels_before[at];
  match.same_vowels_after = site.vowels_after == counted.VowelsFrom(after);
  return match;
}

// Makes the edits from left to right, each inner one where the guide likes it best.
bool Script::Place(const Counted& counted, Guide guide, Application& result) const {
  const StringView word = counted.symbols;
  const int exemplar_size = x_.size(), size = word.size();
  int reserved = 0, read = 0;  // Symbols that later sites need, and symbols used up.
  for (const Site& site : sites_) reserved += site.end - site.begin;
  result.left_match = result.right_match = result.class_match = 2;
  for (const Site& site : sites_) {
    const int length = site.end - site.begin;
    const bool at_start = site.begin == 0, at_end = site.end == exemplar_size;
    if (at_start && at_end) {  // Nothing was copied.
      result.output = site.inserted;
      result.replaced = word != x_;
      return true;
    }
    if (read + reserved > size) return false;
    const int latest = at_start ? 0 : size - reserved;
    reserved -= length;

    int best_at = -1;
    double best_score = 0;
    Application best;
    for (int at = read; at <= latest; ++at) {
      const bool is_early = at_end && at + length < size;
      if (is_early && (guide == Guide::kEnd || word[at + length] != corpus_.space())) continue;
      if (word.substr(at, length) != x_.substr(site.begin, length)) continue;
      const Application match = at_start || at_end ? Application() : Compare(site, counted, at);
      const int shift = at - site.begin, shift_from_end = shift + exemplar_size - size;
      double score = 2 * (match.same_head + match.same_tail) + match.left_match +
                     match.right_match + 0.5 * match.class_match + match.same_vowels_after +
                     0.5 * match.same_vowels_before -
                     0.1 * std::min(std::abs(shift), std::abs(shift_from_end));
      if (guide == Guide::kEnd) score = 0.1 * score - std::abs(shift_from_end);
      if (guide == Guide::kStart) score = 0.1 * score - std::abs(shift);
      score += 3 * is_early;
      if (best_at < 0 || score > best_score) best_at = at, best_score = score, best = match;
    }
    if (best_at < 0) return false;

    result.output.append(word.substr(read, best_at - read)).append(site.inserted);
    read = best_at + length;
    result.before_space |= at_end && read < size;
    if (at_start || at_end) continue;
    ++result.inner_edits;
    result.left_match = std::min(result.left_match, best.left_match);
    result.right_match = std::min(result.right_match, best.right_match);
    result.class_match = std::min(result.class_match, best.class_match);
    result.same_head &= best.same_head;
    result.same_tail &= best.same_tail;
    result.same_from_start &= best.same_from_start;
    result.same_from_end &= best.same_from_end;
    result.same_vowels_before &= best.same_vowels_before;
    result.same_vowels_after &= best.same_vowels_after;
  }
  result.output.append(word.substr(read));
  return true;
}

std::vector<Application> Script::Apply(StringView word) const {
  const Counted counted = has_inner_edits() ? Count(word) : Counted{word, {}};
  std::vector<Application> results;
  for (const Guide guide : {Guide::kContext, Guide::kEnd, Guide::kStart}) {
    Application result;
    if (!Place(counted, guide, result)) continue;
    const bool anchored = result.inner_edits == 0 && !result.before_space;
    const auto same = [&](const Application& other) { return other.output == result.output; };
    if (std::none_of(results.begin(), results.end(), same)) results.push_back(std::move(result));
    if (anchored) break;
  }
  return results;
}

}  // namespace stringbp::edit
