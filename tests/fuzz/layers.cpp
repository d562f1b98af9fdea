#include <fmt/core.h>
#include <zlib.h>

#include <numeric>

#include "harness.hpp"
#include "layers/archive/tar_header.hpp"
#include "layers/archive/tar_reader.hpp"
#include "layers/change/archive_tree.hpp"
#include "layers/change/layer_writer.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/codec/gzip_writer.hpp"
#include "layers/codec/zstd.hpp"
#include "layers/files/accounts.hpp"
#include "layers/index/parallel_inflate.hpp"
#include "layers/index/scan.hpp"
#include "layers/python/entry_points.hpp"
#include "layers/python/environment_editor.hpp"
#include "layers/python/project_set.hpp"
#include "layers/python/record.hpp"
#include "layers/python/requirement.hpp"
#include "layers/python/version.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft::fuzz {
namespace {

/// Larger contents only slow the search.
constexpr std::size_t kMostContent = 16 * kMiB;

/// Inflates with zlib. Returns nothing unless the input is exactly one valid member.
std::optional<std::string> gunzip(const std::string& gzip, std::size_t size) {
    z_stream stream{};
    inflateInit2(&stream, MAX_WBITS + 16);
    std::string plain(size + 1, '\0');
    stream.next_in = as_unsigned(gzip.data());
    stream.avail_in = static_cast<uInt>(gzip.size());
    stream.next_out = as_unsigned(plain.data());
    stream.avail_out = static_cast<uInt>(plain.size());
    const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;
    plain.resize(stream.total_out);
    inflateEnd(&stream);
    return is_whole ? std::optional(plain) : std::nullopt;
}

/// Without a valid checksum, hardly any mutation of a header would get past libarchive.
std::string with_right_checksums(std::string tar) {
    for (std::size_t start = 0; start + 512 <= tar.size(); start += 512) {
        if (tar.compare(start + 257, 5, "ustar") == 0) {
            tar.replace(start + 148, 8, 8, ' ');
            const std::span<const unsigned char> block(as_unsigned(&tar[start]), 512);
            tar.replace(start + 148, 6,
                        fmt::format("{:06o}", std::accumulate(block.begin(), block.end(), 0)));
        }
    }
    return tar;
}

void walk(const MergedView& view, const ImagePath& directory) {
    for (const std::string& name : view.list(directory)) {
        const ImagePath path = directory / name;
        require(path.parent() == directory && view.lstat(path), "what is listed is there");
        accepts([&] { static_cast<void>(view.read(path)); });
        if (view.is_real_directory(path)) {
            walk(view, path);
        }
    }
}

void write_and_read_back(const ChangeSet& changes) {
    if (outline_layer(changes.members()).tar_size > kMostContent) {
        return;
    }
    StringSink blob;
    StringSink tar;
    write_layer(changes.members(), blob, tar, 1);
    const std::string plain = tar.take();
    require(gunzip(blob.take(), plain.size()) == plain, "zlib finds the tar in the blob");
    StringSource source(plain);
    StringSink windows;
    CheckpointLog log(windows);
    require(accepts([&] { scan_layer(source, log, fs::temp_directory_path()); }),
            "a new layer can be read");
}

/// Has a Python with one project, all of whose own files hold `text`.
class PythonImage {
public:
    explicit PythonImage(const std::string& text) : changes_(MergedView()) {
        const auto add = [&](const std::string& path, const std::string& content) {
            changes_.add_file(ImagePath::parse(path), kExecutableMode, {},
                              Content::of_bytes(content));
        };
        add("/env/bin/python3.11", "");
        for (const char* path :
             {"/env/pyvenv.cfg", "/etc/passwd", "/etc/group", "/var/lib/dpkg/status"}) {
            add(path, text);
        }
        for (const char* name : {"p/a.py", "p-0.dist-info/RECORD", "p-0.dist-info/METADATA",
                                 "p-0.dist-info/entry_points.txt", "q.egg-link", "easy-install.pth",
                                 "r.egg-info/top_level.txt"}) {
            add(fmt::format("/env/lib/python3.11/site-packages/{}", name), text);
        }
    }

    [[nodiscard]] const MergedView& view() const { return changes_.view(); }
    [[nodiscard]] PythonEnvironment python() const {
        return find_python(view(), {.interpreter = "/env/bin/python3.11", .architecture = "amd64"});
    }

    [[nodiscard]] EnvironmentEditor editor(ChangeSet& changes) const {
        return {python(), EnvironmentEditor::Removing::OwnFiles, changes, fs::temp_directory_path(),
                silence()};
    }

private:
    ChangeSet changes_;
};

}  // namespace

void deflate(const std::string& input) {
    StringSink windows;
    CheckpointLog log(windows);
    for (CheckpointLog* each : {static_cast<CheckpointLog*>(nullptr), &log}) {
        accepts([&] {
            read_all(*decompress(std::make_unique<StringSource>(input), each), kMostContent);
        });
    }
    StringSink gzip;
    StringSink plain;
    StringSource deflated(input);
    GzipWriter writer(gzip, 1);
    writer.splice(deflated, plain);
    writer.finish();
    const std::string content = plain.take();
    require(gunzip(gzip.take(), content.size()) == content, "zlib agrees on what was spliced");
}

void layer(const std::string& input) {
    const std::string tar = with_right_checksums(input);
    StringSource headers(tar);
    for (TarReader reader(headers); const auto member = reader.next();) {
        if (member->entry.size > kMostContent) {
            return;
        }
    }
    StringSource source(tar);
    StringSink windows;
    CheckpointLog log(windows);
    const PackedIndex scanned = scan_layer(source, log, fs::temp_directory_path()).index;
    std::unique_ptr<LayerFiles> files;
    const auto load = [&] {
        files = LayerIndex::unpack(std::make_unique<StringSource>(scanned.bytes), scanned.diff_id)
                    .into_files(whole_tar_reader(string_opener(tar)));
    };
    require(accepts(load), "an index can be loaded");
    const MergedView view = MergedView().with(*files).with(*files);
    walk(view, {});

    const fs::path file = as_file(tar, "archive");
    ChangeSet changes(view);
    merge_tree(read_archive({.file = InputFile(file)}, {}, file.parent_path()), {}, {}, changes);
    write_and_read_back(changes);
}

void index(const std::string& input) {
    std::string header = fmt::format("graft-index-{}\n", kIndexFormat);
    append_little_endian(header, static_cast<std::uint32_t>(Digest().str().size()));
    const auto files =
        LayerIndex::unpack(std::make_unique<StringSource>(compress_zstd(
                               [&](Sink& sink) { sink.write(header + Digest().str() + input); })),
                           {})
            .into_files(whole_tar_reader(string_opener("")));
    walk(MergedView().with(*files), {});
}

/// The input is a seek index, and also stands for the blob and the windows that it describes.
void spans(const std::string& input) {
    const SeekIndex index = SeekIndex::unpack(
        std::make_unique<StringSource>(compress_zstd([&](Sink& sink) { sink.write(input); })));
    require(
        SeekIndex::unpack(std::make_unique<StringSource>(index.pack())).members == index.members,
        "a seek index can be written again");
    for (const MemberContent& member : index.members) {
        require(index.in_tar(index.span_at(member.extent.offset)).offset <= member.extent.offset,
                "a member starts in its span");
    }
    if (index.obstacle()) {
        return;
    }
    const std::string blob = input.substr(input.size() - std::min(input.size(), index.blob_size()));
    accepts([&] {
        require(index.decode(0, blob, "").size() == index.in_tar(0).size, "a span has its size");
    });
    StringSource bytes(blob);
    StringSource windows(input);
    StringSink ignored;
    CheckpointLog log(ignored);
    drain(*inflate_in_parallel(bytes, index, windows, 1, log));
}

void zip(const std::string& input) {
    const PinnedFile file{.file = InputFile(as_file(input, "archive")),
                          .name = "p-1-py3-none-any.whl"};
    accepts([&] {
        ChangeSet changes{MergedView()};
        merge_tree(read_archive(file, {}, file.file.path().parent_path()), {}, {}, changes);
        write_and_read_back(changes);
    });
    static const PythonImage kImage("p/a.py,,\n");
    ChangeSet changes(kImage.view());
    const ProvidedModules modules = kImage.editor(changes).install(Wheel::open(file), {});
    find_hidden_module(modules, module_search_path(kImage.python(), {}, changes.view()),
                       changes.view());
    write_and_read_back(changes);
}

void python(const std::string& input) {
    Record record;
    std::ptrdiff_t rows = 0;
    for_each_record_row(input, [&](const RecordRow& row) {
        record.put(row);
        ++rows;
    });
    StringSink csv;
    record.write_to(csv);
    for_each_record_row(csv.take(), [&](const RecordRow& /*row*/) { --rows; });
    require(rows >= 0, "no field becomes a row");
    const Cut halves = cut(input, "\n");
    accepts([&] { satisfies(halves.before, halves.after); });
    accepts([&] {
        marker_holds(Requirement::parse(input).marker, {{"python_version", "3.11"}, {"extra", ""}});
    });
    for (const auto& script : parse_entry_points(input, 11)) {
        accepts([&] { launcher_script(script.first, script.second, ImagePath::parse("/python")); });
    }
    const PythonImage image(input);
    accepts([&] { resolve_account(AccountFiles::in(image.view()), halves.before); });
    const PythonEnvironment environment = image.python();
    accepts([&] {
        require_fitting_tags(WheelName::parse(std::string(halves.before)), environment,
                             image.view());
    });
    ChangeSet changes(image.view());
    for (const char* project : {"p", "q", "r"}) {
        accepts([&] { image.editor(changes).uninstall(project); });
    }
    static_cast<void>(
        ProjectSet(environment, environment.scheme.site_directories(), image.view()).unmet());
}

}  // namespace graft::fuzz
