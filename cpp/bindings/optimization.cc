// L-BFGS over a loss that Python computes.
#include "bindings/bindings.h"
#include "optimization/minimize.h"

namespace stringbp {

void BindOptimization(py::module_& module) {
  module.def("minimize", [](const py::function& loss_at, size_t size, const py::function& is_done,
                            double l1) {
    // Python gets arrays of its own, since a traceback can keep them after the library's are freed.
    Array<double> point(size), gradient(size);
    const auto evaluate = [&](const double* at, double* slope) {
      const py::gil_scoped_acquire gil;
      std::copy_n(at, size, point.mutable_data());
      const double loss = py::float_(loss_at(point, gradient));
      std::copy_n(gradient.data(), size, slope);
      return loss;
    };
    const auto should_stop = [&](double loss) -> bool {
      const py::gil_scoped_acquire gil;
      return py::bool_(is_done(loss));
    };
    return ToArray(WithoutGil([&] { return Minimize(evaluate, size, should_stop, l1); }));
  });
}

}  // namespace stringbp
