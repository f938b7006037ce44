// The features by which analogy weighs an output.
#pragma once

#include "edit/analogy/analogy.h"

namespace stringbp::edit::analogy_features {

// The offsets of the weights. A feature with several values has one weight for each.
enum Feature {
  // Of an exemplar pair, beside the input.
  kSuffixMatch = 0,
  kPrefixMatch = kSuffixMatch + 9,
  kShapeMatch = kPrefixMatch + 6,
  kVowelMatch = kShapeMatch + 4,
  kLengthGap = kVowelMatch + 4,
  kOrigin = kLengthGap + 4,
  kAgreement = kOrigin + 8,
  kBestWitness = kAgreement + 16,
  kWitnessSuffix = kBestWitness + 3,
  kFirstWord = kWitnessSuffix + 6,
  // Of a script, applied to the input.
  kLogExemplars = kFirstWord + 7,
  kEdits,
  kReplaced = kEdits + 4,
  kBeforeSpace,
  kInner,
  kLeftMatch,
  kRightMatch,
  kClassMatch,
  kSameFromStart,
  kSameFromEnd,
  kSameVowelsBefore,
  kSameVowelsAfter,
  kSameHead,
  kSameTail,
  // Of the outcome that no script is right.
  kNone,
  kNoneByExemplars,
  kNoneByScripts,
  // Of an exemplar's row, beside the input's.
  kCategories,
  kFeatureCount = kCategories + Analogy::kCategoryWeights,
};

}  // namespace stringbp::edit::analogy_features
