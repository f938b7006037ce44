#include "openfst/lexicon.h"

#include <fst/minimize.h>

#include "base/index_map.h"
#include "openfst/convert.h"

namespace stringbp {

Machine MinimalTransducer(const std::vector<Path>& paths) {
  Path pairs;  // The tree is an acceptor whose label n stands for pairs[n - 1].
  IndexMap labels, children;
  Machine tree;
  for (const Path& path : paths) {
    State state = tree.start;
    for (const auto& [input, output] : path) {
      const Symbol label = labels.Insert(uint64_t{input} << 32 | output, pairs.size() + 1);
      if (label > pairs.size()) pairs.emplace_back(input, output);
      const State next = children.Insert(uint64_t{label} << 32 | state, tree.num_states());
      if (next == tree.num_states()) tree.arcs.push_back({state, tree.AddState(), label, label, 0});
      state = next;
    }
    tree.log_finals[state] = 0;
    CheckGrowth(tree);
  }
  auto acceptor = ToFst<fst::StdVectorFst>(tree);
  // What fst::Minimize does to an unweighted acceptor, without compiling its other cases.
  fst::internal::AcceptorMinimize(&acceptor);
  Machine machine = FromFst(acceptor);
  for (Arc& arc : machine.arcs) std::tie(arc.input, arc.output) = pairs[arc.input - 1];
  return machine;
}

}  // namespace stringbp
