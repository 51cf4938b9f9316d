#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define TRY(call) \
  do { \
    long long result = (call); \
    printf("%s = %lld (%s)\n", #call, result, result == -1 ? strerror(errno) : ""); \
    errno = 0; \
  } while (0)

static char text[10000];

static void show(const char *path) {
  int fd = open(path, O_RDONLY);
  ssize_t size = read(fd, text, 60);
  for (int i = 0; i < size; i++) putchar(text[i] < ' ' ? '~' : text[i]);
  printf(" is %s\n", path);
  close(fd);
}

static void streams(void) {
  TRY(fopen("missing", "r") ? 0 : -1);
  FILE *f = fopen("a.txt", "w+");
  TRY(fprintf(f, "%d %s\n%.1f\n", 12, "word", 2.5));
  show("a.txt");
  TRY(fflush(NULL));
  show("a.txt");
  TRY(fputs("last line", f) >= 0); TRY(fputc('!', f)); TRY(ftell(f));
  rewind(f);
  int number;
  double real;
  TRY(fscanf(f, "%d %s %lf", &number, text, &real));
  printf("%d %s %g\n", number, text, real);
  TRY(ftell(f)); TRY(getc(f)); TRY(ungetc('>', f)); TRY(ftell(f));
  puts(fgets(text, 4, f));
  char *line = NULL;
  size_t capacity;
  TRY(getline(&line, &capacity, f));
  puts(line);
  TRY(getline(&line, &capacity, f) < 0); TRY(feof(f)); TRY(fscanf(f, "%d", &number) == EOF); TRY(fgets(text, 9, f) == NULL);
  free(line);
  TRY(fseek(f, 3, SEEK_SET)); TRY(feof(f)); TRY(fwrite("WO", 1, 2, f)); TRY(fseek(f, -4, SEEK_END)); TRY(fread(text, 3, 5, f));
  TRY(fclose(f));
  f = fopen("a.txt", "a");
  TRY(ftell(f)); TRY(fgetc(f)); TRY(ferror(f));
  setvbuf(f, NULL, _IONBF, 0);
  fputs("+more", f);
  show("a.txt");
  TRY(freopen("a.txt", "r", f) == f); TRY(fputc('x', f)); TRY(fgetc(f)); TRY(fclose(f));
  TRY(fopen("a.txt", "wx") ? 0 : -1);

  f = tmpfile();
  for (int i = 0; i < 2000; i++) fprintf(f, "%d\n", i);
  rewind(f);
  TRY(fread(text, 1, sizeof text, f));
  printf("%.12s\n", text + 4090);
  fclose(f);

  int console = dup(1), log = creat("log", 0600);
  dup2(log, 1), printf("redirected"), dup2(console, 1), close(log), close(console);
  show("log");
}

static void descriptors(void) {
  int fd = open("b", O_RDWR | O_CREAT, 0640), twin = dup(fd);
  TRY(write(fd, "0123456789", 10)); TRY(lseek(twin, 0, SEEK_CUR)); TRY(pwrite(fd, "Z", 1, 12)); TRY(lseek(fd, -1, SEEK_SET));
  TRY(dprintf(fd, "%c", 'x')); TRY(writev(fd, (struct iovec[]){{"y", 1}, {"zzz", 3}}, 2));
  show("b");
  TRY(ftruncate(fd, 4)); TRY(ftruncate(fd, 6)); TRY(pread(fd, text, 99, 2));
  show("b");
  char *mapped = mmap(NULL, 6, PROT_READ, MAP_PRIVATE, fd, 0);
  puts(mapped);
  munmap(mapped, 6);
  struct stat status;
  TRY(link("b", "c")); TRY(fstat(fd, &status));
  printf("%d %lld %d\n", S_ISREG(status.st_mode), (long long)status.st_size, (int)status.st_nlink);
  TRY(close(fd)); TRY(close(fd)); TRY(read(fd, text, 1)); TRY(close(twin)); TRY(read(0, text, 1));

  int ends[2];
  TRY(pipe(ends));
  struct pollfd waiting = {ends[0], POLLIN};
  TRY(poll(&waiting, 1, 0)); TRY(write(ends[1], "abc", 3)); TRY(poll(&waiting, 1, -1)); TRY(read(ends[0], text, 2));
  fd_set set = {0};
  FD_SET(ends[0], &set), FD_SET(ends[1], &set);
  TRY(select(ends[1] + 1, &set, NULL, NULL, NULL)); TRY(FD_ISSET(ends[1], &set));
  TRY(fcntl(ends[0], F_SETFL, O_NONBLOCK)); TRY(read(ends[0], text, 9)); TRY(read(ends[0], text, 9)); TRY(lseek(ends[0], 0, SEEK_SET));
  TRY(write(ends[0], "x", 1)); TRY(close(ends[1])); TRY(read(ends[0], text, 9));
  signal(SIGPIPE, SIG_IGN), pipe(ends), close(ends[0]);
  TRY(write(ends[1], "x", 1));
}

static int visit(const char *path, const struct stat *status, int type, struct FTW *place) {
  printf("%s %s %d %d %d\n", path, path + place->base, type, place->level, S_ISDIR(status->st_mode));
  return remove(path);
}

static void directories(void) {
  TRY(mkdir("d", 0700)); TRY(mkdir("d", 0700)); TRY(mkdir("x/y", 0700)); TRY(mkdir("b/y", 0700)); TRY(mkdir("d/e/", 0700));
  TRY(rename("b", "d/e/../e/moved")); TRY(access("b", F_OK)); TRY(rename("d", "d/e/f")); TRY(rename("c", "d"));
  TRY(rmdir("d")); TRY(unlink("d")); TRY(rmdir("c")); TRY(open("d", O_WRONLY)); TRY(access("c/", F_OK)); TRY(chdir("d/e"));
  show("moved");
  printf("%s %s\n", strrchr(getcwd(text, sizeof text), '/'), strrchr(realpath("./moved", text + 5000), '/'));
  TRY(chdir("../.."));
  DIR *listing = opendir(".");
  int letters = 0, folders = 0;
  for (struct dirent *entry; (entry = readdir(listing));) letters += strlen(entry->d_name), folders += entry->d_type == DT_DIR;
  printf("%d %d %d\n", letters, folders, closedir(listing));
  struct dirent **sorted;
  int count = scandir(".", &sorted, NULL, alphasort);
  for (int i = 0; i < count; free(sorted[i++])) puts(sorted[i]->d_name);
  free(sorted);
  TRY(readlink("c", text, 9)); TRY(readlink("none", text, 9)); TRY(fchmod(99, 0600)); TRY(posix_fadvise(99, 0, 0, 0));
  TRY(nftw("d", visit, 4, FTW_DEPTH)); TRY(opendir("d") ? 0 : -1);
  char pattern[] = "tXXXXXX";
  TRY(close(mkstemp(pattern))); TRY(unlink(pattern));
}

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  streams();
  descriptors();
  directories();
}
