#include "upstream/git/lfs.hpp"

#include <fcntl.h>

#include <set>

#include "registry/transfer.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "upstream/git/clone.hpp"

namespace graft {
namespace {

struct LfsPointer {
    /// The path is relative to the checkout's top.
    std::string path;
    std::string text;
    Digest content;
};

/// git leaves a file as it is if it has the attribute and is no pointer.
std::optional<LfsPointer> read_pointer(const fs::path& checkout, std::string_view path) {
    constexpr std::size_t kLargestPointer = 1024;
    if (!fs::is_regular_file(fs::symlink_status(checkout / path))) {
        return std::nullopt;
    }
    std::string text = InputFile(checkout / path).read_at(0, kLargestPointer + 1);
    const auto content = Digest::try_parse(trim(cut(cut(text, "\noid ").after, "\n").before));
    if (!content || text.size() > kLargestPointer || !text.starts_with("version https://")) {
        return std::nullopt;
    }
    return LfsPointer{.path = std::string(path), .text = std::move(text), .content = *content};
}

std::vector<LfsPointer> find_pointers(const GitRepository& repository, const fs::path& checkout,
                                      const Strings& within) {
    const auto run = [&](Strings arguments, std::string input) {
        arguments.insert(arguments.begin(), {"-C", checkout, "--work-tree=."});
        return repository.run(arguments, std::move(input));
    };
    const std::set<std::string_view> tops(within.begin(), within.end());
    const auto is_wanted = [&](std::string_view path) {
        while (!tops.contains(path) && contains(path, '/')) {
            path = path.substr(0, path.rfind('/'));
        }
        return tops.contains(path) || tops.contains(".");
    };
    // check-attr prints each file's path, the attribute's name and its value.
    const std::string listing = run({"check-attr", "-z", "--stdin", "filter"},
                                    run({"ls-files", "-z", "--cached", "--others"}, {}));
    const auto fields = split(listing, '\0');
    std::vector<LfsPointer> pointers;
    for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
        if (fields[i + 2] == "lfs" && is_wanted(fields[i])) {
            if (auto pointer = read_pointer(checkout, fields[i])) {
                pointers.push_back(*std::move(pointer));
            }
        }
    }
    return pointers;
}

class LfsFiller {
public:
    LfsFiller(const GitRepository& repository, fs::path checkout)
        : repository_(&repository), checkout_(std::move(checkout)), remote_(repository.origin()) {
        if (const auto clone = LocalClone::at(repository.origin())) {
            objects_ = clone->git_path("lfs/objects");
            remote_ = clone->upstream();
        }
    }

    /// Returns the reason for a failure, or "" on success.
    [[nodiscard]] std::string fill(const LfsPointer& pointer) const {
        const fs::path file = checkout_ / pointer.path;
        const TempPath staged(file.parent_path());
        const std::string& hex = pointer.content.hex();
        const fs::path object = objects_ / hex.substr(0, 2) / hex.substr(2, 2) / hex;
        if (!objects_.empty() && path_exists(object)) {
            fs::copy_file(object, staged.path());
        } else if (std::string failure = download(pointer, staged.path()); !failure.empty()) {
            return failure;
        }
        if (Digest::of(*InputFile(staged.path()).open()) != pointer.content) {
            return "what came does not match its pointer";
        }
        fs::permissions(staged.path(), fs::status(file).permissions());
        staged.rename_to(file);
        return {};
    }

private:
    [[nodiscard]] std::string download(const LfsPointer& pointer, const fs::path& file) const {
        if (!find_program("git-lfs")) {
            return "git-lfs is not installed";
        }
        // The command runs in the checkout, so that git-lfs finds a .lfsconfig.
        Command smudge = repository_->contact_command(
            {"-C", checkout_, "--work-tree=.", "-c", "remote.origin.url=" + remote_.str(), "-c",
             "lfs.fetchinclude=", "-c", "lfs.fetchexclude=", "lfs", "smudge", "--", pointer.path});
        const Fd output = open_file(file, O_WRONLY | O_CREAT | O_EXCL);
        smudge.input = pointer.text;
        smudge.streams[1] = output.get();
        const CommandResult result = run_command(smudge);
        const std::string_view complaint =
            cut(cut(result.err, "Smudge error: ").after, "\n").before;
        return result.status == 0
                   ? ""
                   : "git-lfs failed: " +
                         without_secrets_in(trim(complaint.empty() ? result.err : complaint));
    }

    const GitRepository* repository_;
    fs::path checkout_;
    GitUrl remote_;
    /// Empty unless the repository is on this host.
    fs::path objects_;
};

}  // namespace

Strings fill_lfs_files(const GitRepository& repository, const fs::path& checkout,
                       const Strings& within) {
    const std::vector<LfsPointer> pointers = find_pointers(repository, checkout, within);
    if (pointers.empty()) {
        return {};
    }
    const LfsFiller filler(repository, checkout);
    Strings failures(pointers.size());
    parallel_for(pointers.size(), kParallelTransfers,
                 [&](std::size_t i) { failures[i] = filler.fill(pointers[i]); });
    Strings filled;
    Strings lacking;
    std::string cause;
    for (std::size_t i = 0; i < pointers.size(); ++i) {
        (failures[i].empty() ? filled : lacking).push_back(pointers[i].path);
        cause = cause.empty() ? failures[i] : cause;
    }
    if (!lacking.empty()) {
        throw Error::bad_input("cannot get the content of the Git LFS files {}: {}",
                               list_briefly(lacking), cause)
            .with_hint(
                "install git-lfs and check that 'git lfs pull' works; in a 'git' step, 'lfs: pointers' takes the pointers");
    }
    return filled;
}

}  // namespace graft
