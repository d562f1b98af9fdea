#include "registry/remote/remote_repository.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <map>
#include <set>

#include "registry/image_config.hpp"
#include "registry/media_type.hpp"
#include "registry/remote/blob_upload.hpp"
#include "registry/remote/session.hpp"
#include "support/http/lasting_download.hpp"
#include "support/http/retry.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::optional<Digest> stated_digest(const HttpResponse& response) {
    return Digest::try_parse(response.header("docker-content-digest").value_or(""));
}

/// The specification names 404. The others come from proxies in front of registries.
constexpr std::array kNoSuchApi{400, 403, 404, 405, 406, 501};

/// Whether a proxy has answered with a page of its own. A damaged index is no such page.
bool is_foreign_page(std::string_view body) {
    return trim(body).empty() || trim(body).starts_with('<') ||
           (Json::accept(body) && !parse_json(body).contains("manifests"));
}

class RemoteRepository final : public Repository {
public:
    RemoteRepository(std::shared_ptr<RegistrySession> session, RepositoryName name,
                     FetchCache cache, Reporter& reporter)
        : session_(std::move(session)),
          name_(std::move(name)),
          cache_(std::move(cache)),
          reporter_(&reporter) {}

    [[nodiscard]] Place place() const override { return InRegistry{name_}; }

    /// A token server may grant less than was asked without saying so: only an upload tells.
    void prove_writable() override {
        in_context("cannot push to " + name(), [&] {
            BlobUpload upload = new_upload();
            upload.location();
            upload.cancel();
        });
    }

    std::optional<Manifest> find_manifest(const Selector& selector) override {
        return in_context("reading " + name() + selector.suffix(), [&] {
            return with_refetches(*reporter_, [&] { return fetch_manifest(selector); });
        });
    }

    /// Uses HEAD, which Docker Hub does not count against the pull quota.
    std::optional<Digest> resolve_tag(const std::string& tag) override {
        const auto response = with_retries(*reporter_, [&] { return ask_manifest("HEAD", tag); });
        if (!response) {
            return std::nullopt;
        }
        const auto digest = stated_digest(*response);
        return digest ? digest : Repository::resolve_tag(tag);
    }

    void put_manifest(const Manifest& manifest, const std::string& tag) override {
        writing_ = true;
        const HttpRequest request{
            .method = "PUT",
            .url = url("manifests/" + (tag.empty() ? manifest.digest().str() : tag)),
            .headers = {{"Content-Type", manifest.descriptor().media_type}},
            .body = string_opener(manifest.bytes()),
            .body_size = manifest.bytes().size()};
        std::optional<Digest> stored;
        try {
            stored = stated_digest(with_retries(*reporter_, [&] { return expect(request); }));
        } catch (const Error&) {
            const std::scoped_lock lock(mutex_);
            present_.clear();  // the registry may have dropped some
            throw;
        }
        if (stored && *stored != manifest.digest()) {
            throw Error::damaged("{} stored the manifest {} as {}", name(), manifest.digest().str(),
                                 stored->str());
        }
    }

    std::optional<std::vector<Descriptor>> native_referrers(const Digest& subject) override {
        std::vector<Descriptor> found;
        std::set<std::string> seen;
        PageCounter pages;
        for (std::optional<Url> page = url("referrers/" + subject.str());
             page && seen.insert(page->str()).second;) {
            const HttpRequest request{.url = *page};
            pages.add();
            const bool is_offered = with_refetches(*reporter_, [&] {
                const HttpResponse response = session_->send(request, scopes());
                if (contains(kNoSuchApi, response.status)) {
                    return false;
                }
                if (!response.ok()) {
                    throw session_->failure(response);
                }
                const std::string body = read_all(*response.body, kMaxManifestSize);
                if (is_foreign_page(body)) {
                    return false;
                }
                const auto index = Manifest::parse(body);
                append(found, index.members());
                page = response.next_page();
                return true;
            });
            if (!is_offered) {
                return std::nullopt;
            }
        }
        return found;
    }

    bool has_blob(const Descriptor& blob) override {
        if (const std::scoped_lock lock(mutex_); present_.contains(blob.digest)) {
            return true;
        }
        return with_retries(*reporter_, [&] { return blob_exists(blob); }) && remember(blob);
    }

    SourcePtr open_blob(const Descriptor& blob) override {
        if (media_type::is_config(blob.media_type) && blob.size <= kMaxConfigSize) {
            return std::make_unique<StringSource>(
                cache_.document(blob, [&] { return download(blob); }, *reporter_));
        }
        return download(blob);
    }

    std::optional<std::string> read_range(const Descriptor& blob, const Extent& extent) override {
        std::unique_lock lock(mutex_);
        const HttpSender send =
            range_senders_.try_emplace(blob.digest, remembering_redirects(sender())).first->second;
        lock.unlock();
        return download_range({.url = blob_url(blob)}, extent, send);
    }

    void put_blob(const Descriptor& blob, const Opener& content) override {
        std::unique_lock lock(mutex_);
        auto broken = broken_.extract(blob.digest);
        lock.unlock();
        BlobUpload upload = broken ? std::move(broken.mapped()) : new_upload();
        upload.finish(blob, content, [&] { return has_blob(blob); });
        remember(blob);
    }

    bool stream_blob(const Opener& content, const std::function<Descriptor()>& describe) override {
        BlobUpload upload = new_upload();
        try {
            upload.stream(content, describe);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Transient) {
                const Digest digest = describe().digest;
                const std::scoped_lock lock(mutex_);
                broken_.insert_or_assign(digest, upload);
            } else {
                upload.cancel();
            }
            throw;
        }
        remember(describe());
        return true;
    }

    bool mount_blob(const Descriptor& blob, const Repository& source) override {
        const Place origin = source.place();
        const auto* from = std::get_if<InRegistry>(&origin);
        if (from == nullptr || from->name.registry != name_.registry) {
            return false;
        }
        const auto mount = [&] { return new_upload().mount(blob.digest, from->name); };
        try {
            return with_retries(*reporter_, mount) && remember(blob);
        } catch (const Error&) {
            return false;  // registries refuse a mount in many ways, and an upload may still work
        }
    }

private:
    Url url(std::string_view path) {
        return session_->url(fmt::format("/v2/{}/{}", name_.path, path));
    }

    Url blob_url(const Descriptor& blob) { return url("blobs/" + blob.digest.str()); }

    /// Once we push, reads use the same token: a repository that does not exist yet may refuse
    /// one for pulling alone.
    [[nodiscard]] Scopes scopes() const {
        return {scope_for(name_, writing_ ? "pull,push" : "pull")};
    }

    HttpResponse expect(const HttpRequest& request) { return session_->expect(request, scopes()); }

    HttpSender sender() {
        return [this](const HttpRequest& request) { return expect(request); };
    }

    std::optional<HttpResponse> unless_absent(HttpResponse response) {
        if (!response.ok() && response.status != 404) {
            throw session_->failure(response);
        }
        return response.ok() ? std::optional(std::move(response)) : std::nullopt;
    }

    std::optional<HttpResponse> ask_manifest(std::string method, const std::string& reference) {
        constexpr std::array kAccepted{media_type::kOciIndex, media_type::kOciManifest,
                                       media_type::kDockerIndex, media_type::kDockerManifest};
        const HttpRequest request{.method = std::move(method),
                                  .url = url("manifests/" + reference),
                                  .headers = {{"Accept", join(kAccepted, ", ")}}};
        return unless_absent(session_->send(request, scopes()));
    }

    std::optional<Manifest> fetch_manifest(const Selector& selector) {
        const auto response = ask_manifest(
            "GET", selector.digest ? selector.digest->str() : selector.tag_or_latest());
        if (!response) {
            return std::nullopt;
        }
        const std::string type = response->header("content-type").value_or("");
        auto manifest = Manifest::parse(read_all(*response->body, kMaxManifestSize),
                                        trim(cut(type, ";").before));
        const auto expected = selector.digest ? selector.digest : stated_digest(*response);
        if (expected && *expected != manifest.digest()) {
            throw Error::damaged("the manifest does not match its digest: expected {}, got {}",
                                 expected->str(), manifest.digest().str());
        }
        return manifest;
    }

    bool blob_exists(const Descriptor& blob) {
        HttpRequest request{.method = "HEAD", .url = blob_url(blob)};
        HttpResponse response = session_->send(request, scopes());
        if (response.status == 403 && response.url.origin() != request.url.origin()) {
            // The redirect led to a URL that is signed for GET alone. The body is dropped unread.
            request.method = "GET";
            response = session_->send(request, scopes());
        }
        return unless_absent(std::move(response)).has_value();
    }

    SourcePtr download(const Descriptor& blob) {
        auto bytes = lasting_download(cache_.partial(blob.digest), {.url = blob_url(blob)},
                                      blob.size, sender(), *reporter_);
        return verified(std::move(bytes), blob.digest, blob.size,
                        fmt::format("the blob {} from {}", blob.digest.brief(), name()),
                        "try again; if it persists, the registry's copy is damaged");
    }

    BlobUpload new_upload() {
        writing_ = true;
        return {*session_, name_, *reporter_};
    }

    bool remember(const Descriptor& blob) {
        const std::scoped_lock lock(mutex_);
        present_.insert(blob.digest);
        return true;
    }

    std::shared_ptr<RegistrySession> session_;
    RepositoryName name_;
    FetchCache cache_;
    Reporter* reporter_;
    std::atomic<bool> writing_ = false;
    std::mutex mutex_;
    std::set<Digest> present_;
    /// Each remembers the signed URL of its blob.
    std::map<Digest, HttpSender> range_senders_;
    /// Streamed uploads that broke off, for `put_blob` to go on with.
    std::map<Digest, BlobUpload> broken_;
};

}  // namespace

RepositoryPtr open_remote(std::shared_ptr<RegistrySession> session, RepositoryName name,
                          FetchCache cache, Reporter& reporter) {
    return std::make_shared<RemoteRepository>(std::move(session), std::move(name), std::move(cache),
                                              reporter);
}

}  // namespace graft
