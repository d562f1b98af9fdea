#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "registry/image.hpp"
#include "support/progress.hpp"

namespace graft {

/// Gathers what happens to many layers, so that they share one bar and one line. Safe to call from
/// any thread.
class LayerTally : NonMovable {
public:
    /// `subject`, such as "base", starts the line and the bar's label. The blobs that are
    /// `expected` share the bar, and any other blob has a bar of its own.
    explicit LayerTally(Reporter& reporter, std::string subject = {},
                        const std::vector<Descriptor>& expected = {});

    [[nodiscard]] Reporter& reporter() const { return *reporter_; }

    /// Shows the reading of a blob. `action` is a word such as "upload". The result must not be
    /// read once this object is gone.
    [[nodiscard]] SourcePtr track(SourcePtr source, const Descriptor& blob,
                                  std::string_view action);
    /// An expected blob that has not been read by now will not be, so the bar stops waiting for it.
    void settle(const Descriptor& blob);
    /// `fate` ends a phrase such as "3 layers (1.2 GB) unpacked". Only layers are counted.
    void count(const Descriptor& blob, const std::string& fate);
    /// Ends the bar, and prints the line if any layer was counted.
    void finish();

private:
    struct Fate {
        std::string words;
        std::size_t layers = 0;
        std::uint64_t bytes = 0;
    };

    struct Share {
        std::uint64_t size = 0;
        std::uint64_t read = 0;
        bool is_begun = false;
    };

    [[nodiscard]] std::string titled(std::string_view text) const;
    void advance(Share& share, std::size_t bytes);

    Reporter* reporter_;
    std::string subject_;
    std::mutex mutex_;
    std::map<Digest, Share> shares_;
    std::shared_ptr<Activity> bar_;
    std::vector<Fate> fates_;
};

}  // namespace graft
