#include "support/http/client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <exception>
#include <mutex>
#include <vector>

#include "support/http/certificates.hpp"
#include "support/http/retry.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {

/// A multi handle keeps its connections open, and lets a body be pulled rather than pushed.
using Connection = Handle<CURLM, curl_multi_cleanup>;

class ConnectionPool : NonMovable {
public:
    Connection take() {
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) {
            return Connection(curl_multi_init());
        }
        Connection connection = std::move(idle_.back());
        idle_.pop_back();
        return connection;
    }

    void give_back(Connection connection) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(std::move(connection));
    }

private:
    std::mutex mutex_;
    std::vector<Connection> idle_;
};

namespace {

using Clock = std::chrono::steady_clock;

constexpr long kConnectSeconds = 30;
constexpr std::size_t kMaxHeaderBytes = 256 * kKiB;

constexpr std::array kTransientCodes{
    CURLE_COULDNT_CONNECT,    CURLE_COULDNT_RESOLVE_HOST, CURLE_GOT_NOTHING,
    CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,         CURLE_RECV_ERROR,
    CURLE_SEND_ERROR,         CURLE_SEND_FAIL_REWIND,     CURLE_SSL_CONNECT_ERROR};

std::string hint_for(CURLcode code, const Url& url) {
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
        return fmt::format(
            "if you trust its authority, save that certificate as ~/.docker/certs.d/{}/ca.crt",
            certificate_directory_name(url));
    }
    if (code == CURLE_SSL_CONNECT_ERROR) {
        return "check that the server speaks HTTPS, as a registry must unless it is on loopback";
    }
    return "check the address, the network and any proxy settings";
}

bool should_follow(const HttpRequest& request, int status) {
    const bool keeps_method = status == 307 || status == 308;
    const bool only_reads = request.method == "GET" || request.method == "HEAD";
    return request.follows_redirects &&
           (keeps_method || (only_reads && status >= 301 && status <= 303));
}

/// Sends one request and streams its response, with no redirect or retry.
class Exchange final : public Source {
public:
    Exchange(ConnectionPool& pool, const HttpRequest& request, Totals& totals)
        : pool_(&pool),
          totals_(&totals),
          connection_(pool.take()),
          url_(request.url),
          description_(fmt::format("{} {}", request.method, request.url.redacted())) {
        set_transport(request.url);
        set_certificates(easy_.get(), request.url);
        set_request(request);
        curl_multi_add_handle(connection_.get(), easy_.get());
    }

    ~Exchange() override {
        curl_multi_remove_handle(connection_.get(), easy_.get());
        pool_->give_back(std::move(connection_));
    }

    /// Sends the request, and returns when the first of the body, or its end, has come.
    HttpResponse await_head() {
        await_bytes();
        long status = 0;
        curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
        return {.url = url_, .status = static_cast<int>(status), .headers = headers_};
    }

    std::size_t read(std::span<char> buffer) override {
        if (position_ == received_.size()) {
            room_ = buffer;
            await_bytes();
            if (direct_ > 0) {
                return std::exchange(direct_, 0);
            }
        }
        const std::size_t count = received_.copy(buffer.data(), buffer.size(), position_);
        position_ += count;
        return count;
    }

private:
    template <typename Value>
    void set(CURLoption option, Value value) {
        curl_easy_setopt(easy_.get(), option, value);
    }

    void set_transport(const Url& url) {
        set(CURLOPT_URL, url.str().c_str());
        set(CURLOPT_USERAGENT, "graft");
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_ERRORBUFFER, reason_.data());
        // Parallel transfers go faster on separate connections than as HTTP/2 streams on one.
        set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
        set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
        set(CURLOPT_TCP_KEEPALIVE, 1L);
        set(CURLOPT_BUFFERSIZE, static_cast<long>(kBufferSize));
        set(CURLOPT_UPLOAD_BUFFERSIZE, static_cast<long>(kBufferSize));
        set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);

        // As in Docker, loopback never goes through a proxy, and HTTP_PROXY counts in capitals too.
        const auto proxy = environment_variable("HTTP_PROXY");
        if (url.is_loopback()) {
            set(CURLOPT_PROXY, "");
        } else if (proxy && !url.is_secure()) {
            set(CURLOPT_PROXY, proxy->c_str());
        }
    }

    void set_request(const HttpRequest& request) {
        if (request.method == "HEAD") {
            set(CURLOPT_NOBODY, 1L);
        } else if (request.body || request.method == "POST") {
            // libcurl resends by itself when a reused connection dies. With no way to rewind the
            // body it reports that instead, and the caller decides where it is safe to send again.
            upload_ = request.body ? request.body() : std::make_unique<StringSource>("");
            unsent_ = request.body_size.value_or(UINT64_MAX);
            // libcurl never reads an empty body.
            is_body_sent_ = unsent_ == 0 && request.method == "PUT";
            set(CURLOPT_UPLOAD, 1L);
            set(CURLOPT_INFILESIZE_LARGE,
                request.body_size ? static_cast<curl_off_t>(*request.body_size) : curl_off_t{-1});
            set(CURLOPT_READFUNCTION, &Exchange::on_upload);
            set(CURLOPT_READDATA, this);
        }
        set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
        add_header("Expect:");
        for (const auto& [name, value] : request.headers) {
            if (value.find_first_of("\r\n") != std::string::npos) {
                throw Error::bad_input("the value for the {} header has a line break", name);
            }
            add_header(fmt::format("{}: {}", name, value));
        }
        set(CURLOPT_HTTPHEADER, request_headers_.get());
        set(CURLOPT_HEADERFUNCTION, &Exchange::on_header);
        set(CURLOPT_HEADERDATA, this);
        set(CURLOPT_WRITEFUNCTION, &Exchange::on_body);
        set(CURLOPT_WRITEDATA, this);
    }

    void add_header(const std::string& line) {
        request_headers_.reset(curl_slist_append(request_headers_.release(), line.c_str()));
    }

    [[nodiscard]] bool has_bytes() const { return direct_ > 0 || !received_.empty(); }

    void await_bytes() {
        received_.clear();
        position_ = 0;
        if (std::exchange(is_paused_, false)) {
            curl_easy_pause(easy_.get(), CURLPAUSE_CONT);
        }
        last_progress_ = Clock::now();  // the time that the reader took is not the server's fault
        while (!result_ && !has_bytes()) {
            throw_if_cancelled();
            advance();
        }
        if (header_bytes_ > kMaxHeaderBytes) {
            throw Error(ErrorKind::Failed,
                        description_ + ": the reply's headers are larger than 256 KiB");
        }
        if (upload_failure_) {
            std::rethrow_exception(upload_failure_);
        }
        if (!has_bytes() && result_ && *result_ != CURLE_OK) {
            const char* reason = reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(*result_);
            const bool is_transient = contains(kTransientCodes, *result_);
            throw Error(is_transient ? ErrorKind::Transient : ErrorKind::Failed,
                        fmt::format("{}: {}", description_, reason), hint_for(*result_, url_));
        }
    }

    void advance() {
        int count = 0;
        if (const CURLMcode code = curl_multi_perform(connection_.get(), &count);
            code != CURLM_OK) {
            throw Error::failed("{}: {}", description_, curl_multi_strerror(code));
        }
        if (const CURLMsg* done = curl_multi_info_read(connection_.get(), &count)) {
            result_ = done->data.result;
        } else if (!has_bytes()) {
            throw_if_stalled();
            curl_multi_poll(connection_.get(), nullptr, 0, 100, nullptr);
        }
    }

    /// No limit on the total time would suit a 20 GB blob.
    void throw_if_stalled() const {
        const auto limit = patience_ * (is_body_sent_ ? kPatienceForWork : 1);
        if (Clock::now() - last_progress_ > limit) {
            throw Error::transient("{}: nothing moved for {} s", description_, limit.count())
                .with_hint("check the network, or allow more time with GRAFT_STALL_TIMEOUT");
        }
    }

    static std::size_t on_upload(char* data, std::size_t /*one*/, std::size_t size,
                                 Exchange* self) {
        try {
            const std::size_t count = self->upload_->read({data, size});
            self->unsent_ -= count;
            self->totals_->uploaded += count;
            self->is_body_sent_ = count == 0 || self->unsent_ == 0;
            self->last_progress_ = Clock::now();
            return count;
        } catch (...) {  // an exception must not unwind through C
            self->upload_failure_ = std::current_exception();
            return CURL_READFUNC_ABORT;
        }
    }

    static std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size,
                                 Exchange* self) {
        self->header_bytes_ += size;
        if (self->header_bytes_ > kMaxHeaderBytes) {
            return 0;
        }
        const std::string_view line(data, size);
        if (line.starts_with("HTTP/")) {
            self->headers_.clear();  // the headers so far were an interim response's
        } else if (const Cut field = cut(line, ":"); field.found) {
            std::string& value = self->headers_[to_lower(field.before)];
            value.append(value.empty() ? "" : ", ").append(trim(field.after));
        }
        return size;
    }

    static std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t size,
                               Exchange* self) {
        // On a fast link, libcurl would otherwise hand over a hundred buffers at a time.
        if (self->received_.size() >= kBufferSize) {
            self->is_paused_ = true;
            return CURL_WRITEFUNC_PAUSE;
        }
        const std::string_view bytes(data, size);
        const std::span<char> room = self->room_.subspan(self->direct_);
        const std::size_t count = bytes.copy(room.data(), room.size());
        self->direct_ += count;
        self->totals_->downloaded += size;
        self->received_.append(bytes.substr(count));
        return size;
    }

    ConnectionPool* pool_;
    Totals* totals_;
    Connection connection_;
    Url url_;
    std::string description_;
    std::chrono::seconds patience_ = stall_timeout();
    Clock::time_point last_progress_;
    bool is_body_sent_ = false;
    std::uint64_t unsent_ = 0;
    std::size_t header_bytes_ = 0;
    std::array<char, CURL_ERROR_SIZE> reason_{};
    Handle<curl_slist, curl_slist_free_all> request_headers_;
    SourcePtr upload_;
    std::exception_ptr upload_failure_;
    std::map<std::string, std::string> headers_;
    /// The reader's buffer, and how much has gone straight into it. The rest waits in `received_`.
    std::span<char> room_;
    std::size_t direct_ = 0;
    std::string received_;
    std::size_t position_ = 0;
    bool is_paused_ = false;
    std::optional<CURLcode> result_;
    Handle<CURL, curl_easy_cleanup> easy_{curl_easy_init()};  // last, as it uses the others
};

}  // namespace

HttpClient::HttpClient(Totals& totals)
    : pool_(std::make_unique<ConnectionPool>()), totals_(&totals) {
    static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (kStarted != CURLE_OK) {
        throw Error::failed("cannot start libcurl: {}", curl_easy_strerror(kStarted));
    }
}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(HttpRequest request) {
    constexpr int kMaxRedirects = 10;
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
        auto transfer = std::make_unique<Exchange>(*pool_, request, *totals_);
        HttpResponse response = transfer->await_head();
        response.body = std::move(transfer);
        if (!response.header("location") || !should_follow(request, response.status)) {
            return response;
        }
        Url next = response.location();
        if (next.origin() != request.url.origin()) {
            if (request.body_is_secret) {
                return response;
            }
            request.headers.erase("Authorization");
        }
        request.url = std::move(next);
    }
    throw Error::failed("{} redirects in a loop", request.url.redacted());
}

}  // namespace graft
