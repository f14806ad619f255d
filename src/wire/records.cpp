#include "wire/records.hpp"

#include <zstd.h>

#include <memory>

#include "wire/convert.hpp"

namespace posse::wire {
namespace {

constexpr std::size_t kMaxBlobBytes = 256 << 20;

template <typename Table>
std::string compress(Builder& b, Offset<Table> root) {
  // Setting a context up costs more than compressing one commit's results.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  b.Finish(root);
  const std::string_view plain = bytes_of(b);
  std::string blob(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), blob.data(), blob.size(), plain.data(), plain.size());
  if (ZSTD_isError(size)) throw Error(Error::Cause::System, ZSTD_getErrorName(size));
  blob.resize(size);
  return blob;
}

std::string decompress(std::string_view blob) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const auto size = ZSTD_getFrameContentSize(blob.data(), blob.size());
  std::string plain(size <= kMaxBlobBytes ? size : 0, '\0');
  if (ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(), blob.data(), blob.size()) !=
      size) {
    throw nonsense("a record fails its checksum");
  }
  return plain;
}

}  // namespace

std::string to_blob(const core::JobSpec& spec) {
  Builder b;
  return compress(b, pack(b, spec));
}

std::string to_blob(const core::Inputs& inputs) {
  Builder b;
  return compress(b, pack(b, inputs));
}

std::string to_blob(const std::vector<core::Result>& results) {
  Builder b;
  return compress(b, fb::CreateResults(b, pack_all(b, results)));
}

std::string to_blob(const std::vector<core::Claim>& claims) {
  Builder b;
  return compress(b, fb::CreateClaims(b, flat_all(b, claims)));
}

core::SharedSpec spec_from(std::string_view blob) {
  return unpack(verified<fb::JobSpec>(decompress(blob)));
}

core::Inputs inputs_from(std::string_view blob) {
  return unpack(verified<fb::Inputs>(decompress(blob)));
}

std::vector<core::Result> results_from(std::string_view blob) {
  return unpack_all(verified<fb::Results>(decompress(blob))->items());
}

std::vector<core::Claim> claims_from(std::string_view blob) {
  return unpack_all(verified<fb::Claims>(decompress(blob))->items());
}

}  // namespace posse::wire
