#include "decoder/network.h"

#include <algorithm>
#include <cmath>

namespace stringbp::decoder {
namespace {

// Adds to `sum` what `part` contributes to an affine layer, whose inputs from `first_row` on it is.
void AddProduct(Tensor part, Tensor weights, int first_row, Tensor sum) {
  Kernels().add_product(part.value, weights.value.Rows(first_row, part.columns()), sum.value);
}

}  // namespace

int Shape::CountFeatures() const {
  int count = 0;
  for (const Indices& bag : symbol_features) {
    for (const int feature : bag) count = std::max(count, feature + 1);
  }
  return count;
}

void Inputs::Add(StringView input, const Tags& tags, int tag_count) {
  for (const Symbol symbol : input) symbols.push_back(edit::Vocabulary::Known(symbol));
  symbols.push_back(edit::kEnd);
  sequences.resize(symbols.size(), source_tags.size());
  AddTarget(starts.back(), tags, tag_count);
  starts.push_back(symbols.size());
  source_tags.push_back(tags.source);
}

void Inputs::AddAgain(int earlier, const Tags& tags, int tag_count) {
  AddTarget(first_rows[earlier], tags, tag_count);
}

void Inputs::AddTarget(int first_row, const Tags& tags, int tag_count) {
  first_rows.push_back(first_row);
  target_tags.push_back(tags.target);
  // A tag has three embeddings here: for the target, for the source, and for both at once.
  Indices& all = all_tags.emplace_back(tags.target);
  for (const int tag : tags.source) {
    all.push_back(tag_count + tag);
    if (std::count(tags.target.begin(), tags.target.end(), tag)) all.push_back(2 * tag_count + tag);
  }
}

void Steps::Add(const Inputs& inputs, int owner, const Cursor& cursor) {
  owners.push_back(owner);
  pointers.push_back(inputs.first_rows[owner] + cursor.pointer);
  actions.push_back(cursor.action);
  written.push_back(edit::Vocabulary::Known(cursor.written));
}

Network::Network(const Shape& shape, const float* weights, float* gradient, float dropout)
    : shape_(shape), dropout_(dropout) {
  const auto block = [&](int rows, int columns, float range) {
    const size_t offset = size_;
    blocks_.push_back({offset, size_t{1} * rows * columns, range});
    size_ += blocks_.back().size;
    return Tensor{{weights ? const_cast<float*>(weights) + offset : nullptr, rows, columns},
                  {gradient ? gradient + offset : nullptr, rows, columns}};
  };
  const auto affine = [&](int inputs, int outputs) {
    return block(inputs + 1, outputs, 1 / std::sqrt(inputs));
  };
  const auto recurrence = [&](int inputs, int width) {
    return Recurrence{affine(inputs, 3 * width), block(width, 3 * width, 1 / std::sqrt(width))};
  };
  symbols_ = block(shape.symbol_features.size(), shape.embedding, 1);
  features_ = block(shape.CountFeatures(), shape.embedding, 0.3);
  source_tags_ = block(shape.tags, shape.embedding, 0.1);
  all_tags_ = block(3 * shape.tags, shape.embedding, 0.5);
  actions_ = block(shape.actions, shape.embedding, 1);
  tag_keys_ = block(shape.tags, shape.state + 1, 0.1);
  tag_values_ = block(shape.tags, shape.state, 0.5);
  for (int i = 0; i < 2 * shape.layers; ++i) {
    encoder_.push_back(recurrence(i < 2 ? shape.embedding : 2 * shape.encoder, shape.encoder));
  }
  const int position = 2 * shape.encoder;
  decoder_ = recurrence(3 * shape.embedding + position, shape.state);
  hidden_ = affine((shape.tags ? 3 : 1) * shape.state + position, shape.hidden);
  output_ = affine(shape.hidden, shape.actions);
}

Floats Network::RandomWeights(const Shape& shape, Random& random) {
  const Network layout(shape, nullptr);
  Floats weights(layout.size_);
  for (const Block& block : layout.blocks_) {
    std::generate_n(weights.begin() + block.offset, block.size,
                    [&] { return block.range * (2 * random.Uniform() - 1); });
  }
  return weights;
}

Network::Encoded Network::Encode(Tape& tape, const Inputs& inputs, const Schedule& forwards,
                                 const Schedule& backwards) const {
  const Tensor symbols = tape.Add(symbols_, tape.SumRows(features_, shape_.symbol_features));
  const Tensor source = tape.SumRows(source_tags_, inputs.source_tags);
  Tensor positions =
      tape.Add(tape.Gather(symbols, inputs.symbols), tape.Gather(source, inputs.sequences));
  for (size_t i = 0; i < encoder_.size(); i += 2) {
    const Tensor below = tape.Dropout(positions, dropout_);
    const auto read = [&](const Recurrence& layer, const Schedule& schedule) {
      return tape.Gru(tape.Affine(below, layer.input), layer.state, schedule);
    };
    const Tensor both =
        tape.Concatenate({read(encoder_[i], forwards), read(encoder_[i + 1], backwards)});
    positions = i > 0 ? tape.Add(positions, both) : both;
  }
  return {positions, symbols, tape.SumRows(all_tags_, inputs.all_tags)};
}

Tensor Network::Decode(Tape& tape, const Inputs& inputs, const Encoded& encoded, const Steps& steps,
                       const Schedule& schedule) const {
  const Tensor position = tape.Gather(encoded.positions, steps.pointers);
  const Tensor seen = tape.Concatenate({tape.Gather(actions_, steps.actions),
                                        tape.Gather(encoded.symbols, steps.written),
                                        tape.Gather(encoded.tags, steps.owners), position});
  const Tensor states =
      tape.Gru(tape.Affine(tape.Dropout(seen, dropout_), decoder_.input), decoder_.state, schedule);
  std::vector<Tensor> parts{states, position};
  if (shape_.tags) {
    const Tensor due =
        tape.GatedSum(states, tag_keys_, tag_values_, inputs.target_tags, steps.owners);
    parts.insert(parts.end(), {due, tape.Multiply(states, due)});
  }
  const Tensor hidden =
      tape.Relu(tape.Affine(tape.Dropout(tape.Concatenate(parts), dropout_), hidden_));
  return tape.Affine(tape.Dropout(hidden, dropout_), output_);
}

Network::Projected Network::Project(Tape& tape, const Encoded& encoded) const {
  const auto product = [&](Tensor part, Tensor weights, int first_row, bool with_bias) {
    const MatrixView bias = weights.value.Rows(weights.rows() - 1, with_bias);
    const Tensor sum = tape.Repeat(bias, part.rows());
    AddProduct(part, weights, first_row, sum);
    return sum;
  };
  const int width = shape_.embedding;
  return {product(actions_, decoder_.input, 0, true),
          product(encoded.symbols, decoder_.input, width, false),
          product(encoded.tags, decoder_.input, 2 * width, false),
          product(encoded.positions, decoder_.input, 3 * width, false),
          product(encoded.positions, hidden_, shape_.state, true)};
}

Network::Decoded Network::Step(Tape& tape, const Inputs& inputs, const Projected& projected,
                               const Steps& steps, const float* before) const {
  const Tensor seen = tape.Gather(projected.actions, steps.actions);
  AddRows(projected.symbols.value, steps.written, seen.value);
  AddRows(projected.tags.value, steps.owners, seen.value);
  AddRows(projected.positions.value, steps.pointers, seen.value);
  const Schedule schedule = Schedule::OneStep(seen.rows());
  const Tensor states = tape.Gru(seen, decoder_.state, schedule, before);
  const Tensor hidden = tape.Gather(projected.hidden, steps.pointers);
  AddProduct(states, hidden_, 0, hidden);
  if (shape_.tags) {
    const Tensor due =
        tape.GatedSum(states, tag_keys_, tag_values_, inputs.target_tags, steps.owners);
    AddProduct(tape.Concatenate({due, tape.Multiply(states, due)}), hidden_,
               shape_.state + 2 * shape_.encoder, hidden);
  }
  return {states, tape.Affine(tape.Relu(hidden), output_)};
}

}  // namespace stringbp::decoder
