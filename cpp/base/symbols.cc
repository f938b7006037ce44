#include "base/symbols.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "base/errors.h"

namespace stringbp {
namespace {

struct TokenTable {
  std::shared_mutex mutex;
  std::deque<std::string> texts;  // A deque never moves them.
  std::unordered_map<std::string_view, Symbol> labels;
};

TokenTable& Tokens() {
  static auto* const table = new TokenTable;  // Outlives threads that still run at exit.
  return *table;
}

}  // namespace

Symbol TokenLabel(std::string_view text) {
  if (text.empty()) throw InputError("a token cannot be empty");
  TokenTable& table = Tokens();
  {
    const std::shared_lock lock(table.mutex);
    if (const auto known = table.labels.find(text); known != table.labels.end())
      return known->second;
  }
  const std::unique_lock lock(table.mutex);
  // Another thread may have added it meanwhile.
  if (const auto known = table.labels.find(text); known != table.labels.end()) return known->second;
  const Symbol label = kFirstToken + table.texts.size();
  table.labels.emplace(table.texts.emplace_back(text), label);
  return label;
}

const std::string& TokenText(Symbol token) {
  TokenTable& table = Tokens();
  const std::shared_lock lock(table.mutex);
  if (token - kFirstToken >= table.texts.size()) {
    throw InputError("no token has the label " + std::to_string(token));
  }
  return table.texts[token - kFirstToken];
}

bool TextLess(StringView a, StringView b) {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), SymbolLess);
}

}  // namespace stringbp
