#include "base/file_platform.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/wide_windows.h"

#include <aclapi.h>
#include <inttypes.h>
#include <sddl.h>
#include <wchar.h>

enum { PIPE_FIRST_READ = 64 * 1024, LARGEST_TRANSFER = 1 << 30 };

/* Shares everything, so that an editor or another process can replace the file meanwhile. */
static HANDLE open_file(const char *path, DWORD access, DWORD disposition) {
    wchar_t *wide = prt_wide_path(path);
    if (!wide)
        return INVALID_HANDLE_VALUE;
    HANDLE file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              NULL, disposition, FILE_ATTRIBUTE_NORMAL, NULL);
    prt_wide_free(wide);
    return file;
}

static DWORD attributes_of(const char *path) {
    wchar_t *wide = prt_wide_path(path);
    DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    prt_wide_free(wide);
    return attributes;
}

static bool is_folder(const char *path) {
    DWORD attributes = attributes_of(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

static ptxrt_status cannot_read(const char *path, ptxrt_error **error) {
    DWORD code = GetLastError();
    if (code == ERROR_NOT_ENOUGH_MEMORY)
        return prt_no_memory(error);
    prt_text reason = {0};
    if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND || !*path)
        prt_text_printf(&reason, "No such file or directory");
    else if (code == ERROR_NO_UNICODE_TRANSLATION)
        prt_text_printf(&reason, "the path is not UTF-8");
    else if (is_folder(path)) /* Windows says only that access is denied. */
        prt_text_printf(&reason, "Is a directory");
    else
        prt_text_append_windows_error(&reason, code);
    prt_error_set(error, PTXRT_ERROR_IO, "%s: cannot read it: %s", path, prt_text_string(&reason));
    prt_text_free(&reason);
    return PTXRT_ERROR_IO;
}

static ptxrt_status read_all(HANDLE file, const char *path, uint64_t limit, prt_text *bytes,
                             ptxrt_error **error) {
    LARGE_INTEGER size = {.QuadPart = 0};
    if (GetFileType(file) == FILE_TYPE_DISK && !GetFileSizeEx(file, &size))
        return cannot_read(path, error);
    if ((uint64_t)size.QuadPart > limit)
        return PTXRT_ERROR_BAD_CODE;
    size_t wanted = size.QuadPart ? (size_t)size.QuadPart + 2 : PIPE_FIRST_READ;
    for (DWORD got = 1; got; wanted = bytes->length + 2) {
        if (!prt_reserve(&bytes->data, &bytes->capacity, wanted, 1))
            return prt_no_memory(error);
        DWORD room = (DWORD)PRT_MIN(bytes->capacity - bytes->length - 1, LARGEST_TRANSFER);
        if (!ReadFile(file, bytes->data + bytes->length, room, &got, NULL) &&
            GetLastError() != ERROR_BROKEN_PIPE)
            return cannot_read(path, error);
        bytes->length += got;
        if (bytes->length > limit)
            return PTXRT_ERROR_BAD_CODE;
    }
    bytes->data[bytes->length] = '\0';
    return PTXRT_OK;
}

ptxrt_status prt_file_read_text(const char *path, uint64_t limit, prt_text *bytes,
                                ptxrt_error **error) {
    HANDLE file = open_file(path, GENERIC_READ, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return cannot_read(path, error);
    ptxrt_status status = read_all(file, path, limit, bytes, error);
    CloseHandle(file);
    return status;
}

static bool write_all(HANDLE file, const char *data, size_t size) {
    for (DWORD written; size; data += written, size -= written)
        if (!WriteFile(file, data, (DWORD)PRT_MIN(size, LARGEST_TRANSFER), &written, NULL) ||
            !written)
            return false;
    return true;
}

static bool rename_over(const char *from, const char *to) {
    wchar_t *wide_from = prt_wide_path(from), *wide_to = prt_wide_path(to);
    bool done = wide_from && wide_to && MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
    prt_wide_free(wide_from);
    prt_wide_free(wide_to);
    return done;
}

/* The file takes its permissions from the folder. */
bool prt_file_replace(const char *path, const void *data, size_t size) {
    prt_text temporary = {0};
    prt_text_printf(&temporary, "%s.tmp%lx-%" PRIx64, path, GetCurrentThreadId(),
                    (uint64_t)GetTickCount64());
    HANDLE file = temporary.failed ? INVALID_HANDLE_VALUE
                                   : open_file(temporary.data, GENERIC_WRITE, CREATE_NEW);
    bool done = false;
    if (file != INVALID_HANDLE_VALUE) {
        done = write_all(file, data, size);
        done = CloseHandle(file) && done && rename_over(temporary.data, path);
        if (!done)
            prt_file_remove(temporary.data);
    }
    prt_text_free(&temporary);
    return done;
}

bool prt_file_remove(const char *path) {
    wchar_t *wide = prt_wide_path(path);
    bool done = wide && DeleteFileW(wide);
    prt_wide_free(wide);
    return done;
}

bool prt_file_exists(const char *path) { return attributes_of(path) != INVALID_FILE_ATTRIBUTES; }

void prt_file_touch(const char *path) {
    HANDLE file = open_file(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return;
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
}

/* Access for this user and the system alone, inherited by the contents. For LocalFree. */
static PSECURITY_DESCRIPTOR private_descriptor(void) {
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return NULL;
    struct {
        TOKEN_USER user;
        BYTE sid[SECURITY_MAX_SID_SIZE];
    } info;
    DWORD size;
    char *sid = NULL;
    prt_text rules = {0};
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (GetTokenInformation(token, TokenUser, &info, sizeof info, &size) &&
        ConvertSidToStringSidA(info.user.User.Sid, &sid))
        prt_text_printf(&rules, "D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", sid);
    if (rules.data)
        ConvertStringSecurityDescriptorToSecurityDescriptorA(rules.data, SDDL_REVISION_1,
                                                             &descriptor, NULL);
    prt_text_free(&rules);
    LocalFree(sid);
    CloseHandle(token);
    return descriptor;
}

static void create_folders(wchar_t *path) {
    SECURITY_ATTRIBUTES security = {sizeof security, private_descriptor(), FALSE};
    if (!security.lpSecurityDescriptor)
        return;
    for (wchar_t *slash = path; *slash && (slash = wcschr(slash + 1, L'\\'));) {
        *slash = L'\0';
        CreateDirectoryW(path, &security);
        *slash = L'\\';
    }
    CreateDirectoryW(path, &security);
    LocalFree(security.lpSecurityDescriptor);
}

static bool lets_all_users_write(ACCESS_ALLOWED_ACE *rule) {
    const DWORD writing = FILE_ADD_FILE | FILE_DELETE_CHILD | GENERIC_WRITE | GENERIC_ALL;
    PSID who = &rule->SidStart;
    return rule->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && (rule->Mask & writing) &&
           (IsWellKnownSid(who, WinWorldSid) || IsWellKnownSid(who, WinAuthenticatedUserSid) ||
            IsWellKnownSid(who, WinBuiltinUsersSid) || IsWellKnownSid(who, WinInteractiveSid));
}

static bool is_private(wchar_t *path) {
    PACL rules;
    PSECURITY_DESCRIPTOR descriptor;
    if (GetNamedSecurityInfoW(path, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &rules,
                              NULL, &descriptor) != ERROR_SUCCESS)
        return false;
    bool shared = !rules;
    void *rule;
    for (DWORD i = 0; !shared && i < rules->AceCount && GetAce(rules, i, &rule); i++)
        shared = lets_all_users_write(rule);
    LocalFree(descriptor);
    return !shared;
}

bool prt_folder_create_private(const char *path) {
    wchar_t *wide = prt_wide_path(path);
    if (wide && GetFileAttributesW(wide) == INVALID_FILE_ATTRIBUTES)
        create_folders(wide);
    bool usable = wide && is_folder(path) && is_private(wide);
    prt_wide_free(wide);
    return usable;
}

static int64_t ns_since_1970(FILETIME time) {
    const uint64_t ticks_from_1601_to_1970 = UINT64_C(116444736000000000);
    uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return (int64_t)((ticks - ticks_from_1601_to_1970) * 100);
}

bool prt_folder_list(const char *path, void (*visit)(void *context, const prt_folder_entry *entry),
                     void *context) {
    prt_text text = {0};
    prt_text_printf(&text, "%s/*", path);
    wchar_t *pattern = text.failed ? NULL : prt_wide_path(text.data);
    WIN32_FIND_DATAW found;
    HANDLE search = pattern ? FindFirstFileW(pattern, &found) : INVALID_HANDLE_VALUE;
    prt_wide_free(pattern);
    prt_text_free(&text);
    if (search == INVALID_HANDLE_VALUE)
        return false;
    do {
        char name[3 * MAX_PATH];
        if (wcscmp(found.cFileName, L".") == 0 || wcscmp(found.cFileName, L"..") == 0 ||
            !WideCharToMultiByte(CP_UTF8, 0, found.cFileName, -1, name, sizeof name, NULL, NULL))
            continue;
        prt_folder_entry entry = {
            .name = name,
            .size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
            .modified_ns = ns_since_1970(found.ftLastWriteTime),
            .is_folder = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY,
        };
        visit(context, &entry);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    return true;
}

/* Not getenv: the C library's copy misses what a host such as .NET sets later. */
bool prt_environment(const char *name, prt_text *out) {
    wchar_t wide_name[128];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, PRT_COUNT(wide_name)))
        return false;
    DWORD room = GetEnvironmentVariableW(wide_name, NULL, 0);
    if (room <= 1)
        return false;
    wchar_t *value = prt_alloc(room, sizeof *value);
    if (value && GetEnvironmentVariableW(wide_name, value, room) < room)
        prt_text_append_wide(out, value);
    else
        out->failed = true;
    prt_wide_free(value);
    return true;
}

bool prt_user_cache_folder(prt_text *out) { return prt_environment("LOCALAPPDATA", out); }
