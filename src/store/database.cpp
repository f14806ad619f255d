#include "store/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include "base/error.hpp"
#include "base/file.hpp"

namespace posse::store {

void Rows::Reset::operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }

bool Rows::next() {
  errno = 0;
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_->check(status);
  return status == SQLITE_ROW;
}

std::uint64_t Rows::number(int column) const {
  return static_cast<std::uint64_t>(sqlite3_column_int64(statement_.get(), column));
}

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Rows::bind(int index, std::uint64_t value) {
  database_->check(sqlite3_bind_int64(statement_.get(), index, static_cast<sqlite3_int64>(value)));
}

void Rows::bind(int index, std::string_view value) {
  database_->check(sqlite3_bind_blob64(statement_.get(), index, value.empty() ? "" : value.data(),
                                       value.size(), SQLITE_TRANSIENT));
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(std::string path) : path_(std::move(path)) {
  // SQLite would make the file readable by all. It gives its log the same mode as this.
  if (!path_.empty()) static_cast<void>(File(path_, O_RDONLY | O_CREAT));
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(path_.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status);
  // The log is emptied instead of deleted, so that reading a store never needs a new file.
  int persist = 1;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
}

void Database::script(const std::string& sql) {
  errno = 0;
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepare(const char* sql) {
  auto& cached = statements_[sql];
  if (!cached) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
    cached.reset(statement);
  }
  return cached.get();
}

void Database::roll_back() {
  // After some errors SQLite has rolled back already, and this fails harmlessly.
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  // SQLite does not keep the system's error of a failed commit, so a quota shows only in errno.
  const int code = errno;
  const std::string name = path_.empty() ? "a temporary file" : path_;
  if (status == SQLITE_FULL) throw system_error("cannot write " + name, ENOSPC);
  if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && code != 0) {
    throw system_error("cannot use " + name, code);
  }
  const bool damaged = status == SQLITE_CORRUPT || status == SQLITE_NOTADB ||
                       status == SQLITE_ERROR || status == SQLITE_CONSTRAINT;
  throw Error(damaged ? Error::Cause::Damaged : Error::Cause::System,
              name + ": " + sqlite3_errmsg(connection_.get()));
}

}  // namespace posse::store
