/* Files and directories */
#include "file.h"

/* The files that the user gives. Past the last, the path is a null pointer. */
char *__heddle_file_path(int index), *__heddle_file_data(int index, size_t *size);

static struct node root = {.kind = DIRECTORY, .permissions = 0755, .links = 1, .parent = &root};
static struct node *working_directory = &root;

/* Returns the link to the entry of a name, which at the end of the list is a null pointer. */
static struct entry **find_entry(struct node *directory, const char *name) {
  struct entry **link = &directory->entries;
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  return link;
}

static struct node *child(struct node *directory, const char *name) {
  if (strcmp(name, ".") == 0) return directory;
  if (strcmp(name, "..") == 0) return directory->parent;
  struct entry *entry = *find_entry(directory, name);
  return entry ? entry->node : NULL;
}

static struct node *add_entry(struct node *directory, const char *name, struct node *node) {
  struct entry *entry = __heddle_allocate(sizeof *entry + strlen(name) + 1, "directory entry");
  strcpy(entry->name, name);
  entry->node = node;
  node->links++;
  node->parent = directory;
  *find_entry(directory, name) = entry;
  return node;
}

static void remove_entry(struct node *directory, const char *name) {
  struct entry **link = find_entry(directory, name);
  (*link)->node->links--;
  *link = (*link)->next;
}

typedef char component[NAME_MAX + 1];

/* Returns the directory that a path's last component is in, and copies that into name. */
static struct node *walk(const char *path, component name, bool creates) {
  struct node *directory = *path == '/' ? &root : working_directory;
  if (!*path) return fail_null(ENOENT);
  for (strcpy(name, ".");;) {
    while (*path == '/') path++;
    if (!*path) return directory;
    struct node *next = child(directory, name);
    if (!next && creates) next = add_entry(directory, name, __heddle_node(DIRECTORY, 0755));
    if (!next || next->kind != DIRECTORY) return fail_null(next ? ENOTDIR : ENOENT);
    directory = next;
    size_t length = 0;
    for (; *path && *path != '/'; name[length++] = *path++)
      if (length == NAME_MAX) return fail_null(ENAMETOOLONG);
    name[length] = 0;
  }
}

static struct node *mount(const char *path, enum kind kind) {
  component name;
  struct node *directory = walk(path, name, true);
  if (!directory) __heddle_unsupported("a file that is also a directory");
  struct node *existing = child(directory, name);
  return existing ? existing : add_entry(directory, name, __heddle_node(kind, kind == DIRECTORY ? 0755 : 0644));
}

/* The working directory is not the root, so that a program which lists it sees only the user's files. */
__attribute__((constructor(1))) static void mount_files(void) {
  mount("/tmp", DIRECTORY);
  mount("/dev/null", DEVICE)->device = NOTHING;
  mount("/dev/zero", DEVICE)->device = ZEROS;
  mount("/dev/random", DEVICE)->device = RANDOM;
  struct node *devices = mount("/dev", DIRECTORY);
  add_entry(devices, "urandom", child(devices, "random"));
  add_entry(devices, "stdin", __heddle_descriptor(0)->node);
  add_entry(devices, "stdout", __heddle_descriptor(1)->node);
  add_entry(devices, "stderr", __heddle_descriptor(2)->node);
  working_directory = mount("/home/user", DIRECTORY);
  char *path;
  for (int i = 0; (path = __heddle_file_path(i)); i++) {
    struct node *file = mount(path, REGULAR);
    if (file->kind != REGULAR) __heddle_unsupported("a file that is also a directory or a device");
    size_t size;
    file->data = __heddle_file_data(i, &size);
    file->size = file->capacity = size;
  }
}

struct node *__heddle_lookup(const char *path) {
  component name;
  struct node *directory = walk(path, name, false), *node = directory ? child(directory, name) : NULL;
  if (node) return node->kind != DIRECTORY && path[strlen(path) - 1] == '/' ? fail_null(ENOTDIR) : node;
  if (directory) errno = ENOENT;
  __heddle_assuming("there is no file `%s` at the start", path);
  return NULL;
}

/* Gives a node a new name. */
static struct node *create(const char *path, struct node *node) {
  component name;
  struct node *directory = walk(path, name, false);
  if (!directory) return NULL;
  return child(directory, name) ? fail_null(EEXIST) : add_entry(directory, name, node);
}

static struct node *open_node(const char *path, int flags, int permissions) {
  if (flags & O_CREAT) {
    int saved = errno;
    struct node *node = create(path, __heddle_node(REGULAR, permissions));
    if (node || errno != EEXIST || flags & O_EXCL) return node;
    errno = saved;
  }
  return __heddle_lookup(path);
}

int open(const char *path, int flags, ...) {
  va_list args;
  va_start(args, flags);
  ATOMICALLY;
  struct node *node = open_node(path, flags, flags & O_CREAT ? va_arg(args, int) : 0);
  if (!node) return -1;
  if (node->kind == DIRECTORY && (flags & (O_ACCMODE | O_CREAT))) return fail(EISDIR);
  if (node->kind != DIRECTORY && flags & O_DIRECTORY) return fail(ENOTDIR);
  if (node->kind == REGULAR && flags & O_TRUNC) __heddle_resize(node, 0);
  return __heddle_open(node, flags);
}
ALIAS(open, open64);
ALIAS(open, __open_2);
ALIAS(open, __open64_2);

int creat(const char *path, int permissions) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, permissions); }
ALIAS(creat, creat64);

int mkdir(const char *path, int permissions) {
  ATOMICALLY;
  return create(path, __heddle_node(DIRECTORY, permissions)) ? 0 : -1;
}

static struct node *create_unique(char *pattern, enum kind kind) {
  static int temporary_files;
  size_t length = strlen(pattern);
  if (length < 6 || strcmp(pattern + length - 6, "XXXXXX") != 0) return fail_null(EINVAL);
  for (;;) {
    snprintf(pattern + length - 6, 7, "%06d", temporary_files++);
    struct node *node = create(pattern, __heddle_node(kind, kind == DIRECTORY ? 0700 : 0600));
    if (node || errno != EEXIST) return node;
  }
}

int mkstemp(char *pattern) {
  ATOMICALLY;
  struct node *node = create_unique(pattern, REGULAR);
  return node ? __heddle_open(node, O_RDWR) : -1;
}
ALIAS(mkstemp, mkstemp64);

char *mkdtemp(char *pattern) {
  ATOMICALLY;
  return create_unique(pattern, DIRECTORY) ? pattern : NULL;
}

int link(const char *path, const char *another) {
  ATOMICALLY;
  struct node *node = __heddle_lookup(path);
  if (node && node->kind == DIRECTORY) return fail(EPERM);
  return node && create(another, node) ? 0 : -1;
}

static bool is_dots(const char *name) { return strcmp(name, ".") == 0 || strcmp(name, "..") == 0; }

static int remove_name(struct node *directory, const char *name, bool may_be_file, bool may_be_directory) {
  struct node *node = child(directory, name);
  if (!node) return fail(ENOENT);
  if (node->kind == DIRECTORY ? !may_be_directory : !may_be_file) return fail(may_be_file ? EISDIR : ENOTDIR);
  if (is_dots(name)) return fail(EINVAL);
  if (node->entries) return fail(ENOTEMPTY);
  remove_entry(directory, name);
  return 0;
}

static int remove_path(const char *path, bool may_be_file, bool may_be_directory) {
  ATOMICALLY;
  component name;
  struct node *directory = walk(path, name, false);
  return directory ? remove_name(directory, name, may_be_file, may_be_directory) : -1;
}

int unlink(const char *path) { return remove_path(path, true, false); }
int rmdir(const char *path) { return remove_path(path, false, true); }
int remove(const char *path) { return remove_path(path, true, true); }

int rename(const char *old_path, const char *new_path) {
  ATOMICALLY;
  component old_name, new_name;
  struct node *from = walk(old_path, old_name, false), *to = from ? walk(new_path, new_name, false) : NULL;
  if (!to) return -1;
  struct node *node = child(from, old_name), *replaced = child(to, new_name);
  if (!node) return fail(ENOENT);
  if (is_dots(old_name) || is_dots(new_name)) return fail(EBUSY);
  if (node == replaced) return 0;
  for (struct node *above = to; above != &root; above = above->parent)
    if (above == node) return fail(EINVAL);
  if (replaced && remove_name(to, new_name, node->kind != DIRECTORY, node->kind == DIRECTORY) < 0) return -1;
  remove_entry(from, old_name);
  add_entry(to, new_name, node);
  return 0;
}

/* Permissions are kept, and never refuse anything. */
int access(const char *path, int wanted) {
  ATOMICALLY;
  return __heddle_lookup(path) ? 0 : -1;
}

int chmod(const char *path, int permissions) {
  ATOMICALLY;
  struct node *node = __heddle_lookup(path);
  if (node) node->permissions = permissions & 07777;
  return node ? 0 : -1;
}

int fchmod(int fd, int permissions) {
  ATOMICALLY;
  struct open_file *file = __heddle_descriptor(fd);
  if (file) file->node->permissions = permissions & 07777;
  return file ? 0 : -1;
}

/* There are no symbolic links. */
ssize_t readlink(const char *path, char *target, size_t size) { return access(path, 0) < 0 ? -1 : fail(EINVAL); }

int truncate64(const char *path, offset size) {
  ATOMICALLY;
  struct node *node = __heddle_lookup(path);
  if (!node) return -1;
  return node->kind == REGULAR ? __heddle_resize(node, size) : fail(node->kind == DIRECTORY ? EISDIR : EINVAL);
}

int truncate(const char *path, long size) { return truncate64(path, size); }

int chdir(const char *path) {
  ATOMICALLY;
  struct node *node = __heddle_lookup(path);
  if (!node || node->kind != DIRECTORY) return node ? fail(ENOTDIR) : -1;
  working_directory = node;
  return 0;
}

static size_t append_name(char *path, size_t length, const char *name) {
  return least(PATH_MAX - 1, length + snprintf(path + length, PATH_MAX - length, "/%s", name));
}

/* Writes a directory's path, which for the root is empty, and returns its length. */
static size_t spell(struct node *directory, char *path) {
  if (directory == &root) return *path = 0;
  size_t length = spell(directory->parent, path);
  struct entry *entry = directory->parent->entries;
  while (entry && entry->node != directory) entry = entry->next;
  return append_name(path, length, entry ? entry->name : "(deleted)");
}

static char *absolute(const char *path, char *buffer, size_t size) {
  ATOMICALLY;
  struct node *node = __heddle_lookup(path);
  if (!node) return NULL;
  component name;
  char spelled[PATH_MAX];
  size_t length = spell(node->kind == DIRECTORY ? node : walk(path, name, false), spelled);
  if (node->kind != DIRECTORY || length == 0) length = append_name(spelled, length, node == &root ? "" : name);
  if (size && length >= size) return fail_null(ERANGE);
  if (!buffer) buffer = malloc(size ? size : length + 1);
  return buffer ? strcpy(buffer, spelled) : NULL;
}

char *realpath(const char *path, char *buffer) { return absolute(path, buffer, 0); }
char *getcwd(char *buffer, size_t size) { return buffer && !size ? fail_null(EINVAL) : absolute(".", buffer, size); }
