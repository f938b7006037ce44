// A change of variables under which the loss curves about equally in all directions.
#pragma once

#include <cstdint>
#include <vector>

#include "tagging/corpus.h"

namespace stringbp::tagging {

// A matrix W for which W W' is near the inverse of r I + V'V, where V'V is a sample of the Hessian.
//
// That inverse, times r, is the top left block of the projection onto the null space of the matrix
// [V, -sqrt(r) I]. Kaczmarz's method approaches the projection by projecting out one row at a time,
// at a rate that depends on r over the rows' squared norms, and not on the largest curvature. If Q
// is the product of those steps, then Q'Q is near the projection too, and W is the top rows of Q'
// over sqrt(r). So there is a variable for each weight, and a slack variable for each row of V.
// W has full rank whatever the sample, so a poor one only slows the descent.
class Preconditioner {
 public:
  // The rows of V are the items of all the parts. `scales` has the unit of each weight, which the
  // above is measured in. The ridge r is the penalty's `curvature`, plus a share of the rows' mean
  // squared norm for the directions that the sample misses.
  Preconditioner(const std::vector<Items>& parts, std::vector<float> scales, double curvature);

  size_t num_weights() const { return scales_.size(); }
  size_t num_variables() const { return num_weights() + rows_.size(); }

  // Multiplies the variables by W in place, which leaves the weights at their start.
  void Multiply(double* variables) const;
  // Multiplies by W' in place: from a gradient over the weights, to one over all the variables.
  void MultiplyTransposed(double* variables) const;

 private:
  void Scale(double* weights) const;
  void Sweep(bool backwards, double* variables) const;
  void Project(size_t row, float* point, double& slack) const;

  std::vector<float> scales_;
  // V has a column only for the weights that the sample shows, so that they fit in the cache.
  std::vector<int32_t> weight_of_;
  Items rows_;
  double root_ridge_;
  std::vector<double> inverse_norms_;  // One over the squared norm of each row, with its ridge.
  std::vector<uint32_t> blocks_;       // The order in which all the sweeps take blocks of rows.
};

}  // namespace stringbp::tagging
