#include "paradigms/alternation.h"

#include <algorithm>

#include "edit/data/hashing.h"
#include "paradigms/stems.h"

namespace stringbp::paradigms {

using edit::Mix;

uint64_t Rewrite::Hash() const {
  uint64_t hash = from.size();
  for (const Symbol symbol : from) hash = Mix(hash, symbol);
  for (const Symbol symbol : to) hash = Mix(hash, symbol);
  return hash;
}

bool Rewrite::Matches(StringView part) const {
  return std::equal(from.begin(), from.end(), part.begin(),
                    [](Symbol wanted, Symbol found) { return wanted == kAny || wanted == found; });
}

void Rewrite::AppendResult(StringView part, String& result) const {
  size_t read = 0;
  for (const Symbol symbol : to) {
    if (symbol == kAny) read = from.find(kAny, read) + 1;
    result += symbol == kAny ? part[read - 1] : symbol;
  }
}

Alternation::Alternation(StringView from, StringView to) {
  String x(from), y(to);
  Run longest{0, 0, 0};
  for (const Run& run : CommonRuns(from, to)) {
    x.replace(run.x, run.length, run.length, kAny);
    y.replace(run.y, run.length, run.length, kAny);
    if (run.length > longest.length) longest = run;
  }
  head = {x.substr(0, longest.x), y.substr(0, longest.y)};
  tail = {x.substr(longest.x + longest.length), y.substr(longest.y + longest.length)};
}

uint64_t Alternation::Hash() const { return Mix(0, head.Hash(), tail.Hash()); }

bool Alternation::Matches(StringView word) const {
  return word.size() > head.from.size() + tail.from.size() && head.Matches(word) &&
         tail.Matches(word.substr(word.size() - tail.from.size()));
}

}  // namespace stringbp::paradigms
