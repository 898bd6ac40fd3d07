/* A stand-in for NVIDIA's management library. Each answer is a file in the folder $NVML_STAND_IN,
 * named GPU.FACT. It holds numbers or text, or "error CODE"; with no file, the fact is not supported.
 * Each question is added to the file `asked`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7, VERSION_MISMATCH = 25 };
enum { LONGEST = 4096 };

typedef struct { unsigned gpu, memory; } Use;
typedef struct { unsigned version; unsigned long long total, reserved, free, used; } Memory;
typedef struct { unsigned pid; unsigned long long bytes; unsigned gpu_instance, compute_instance; } Process;

static FILE *open_file(const char *name, const char *mode) {
    char path[LONGEST];
    snprintf(path, sizeof path, "%s/%s", getenv("NVML_STAND_IN"), name);
    return fopen(path, mode);
}

/* A handle is the GPU's index plus one. No handle means the library itself. */
static int ask(void *device, const char *fact, char text[LONGEST]) {
    char name[64];
    if (device) snprintf(name, sizeof name, "%d.%s", (int)(intptr_t)device - 1, fact);
    else snprintf(name, sizeof name, "%s", fact);
    FILE *log = open_file("asked", "a");
    fprintf(log, "%s\n", name);
    fclose(log);
    FILE *file = open_file(name, "r");
    if (!file) return NOT_SUPPORTED;
    text[fread(text, 1, LONGEST - 1, file)] = 0;
    fclose(file);
    int code = SUCCESS;
    sscanf(text, "error %d", &code);
    return code;
}

static int number(void *device, const char *fact, unsigned *value) {
    char text[LONGEST];
    int code = ask(device, fact, text);
    if (code == SUCCESS) *value = strtoul(text, NULL, 10);
    return code;
}

static int words(void *device, const char *fact, char *value, unsigned length) {
    char text[LONGEST];
    int code = ask(device, fact, text);
    if (code != SUCCESS) return code;
    if (strlen(text) >= length) return INSUFFICIENT_SIZE;
    strcpy(value, text);
    return SUCCESS;
}

/* Each line is "PID BYTES". One that ends in "once" is gone after it has been listed. */
static int processes(void *device, const char *fact, unsigned *count, Process *list) {
    static int has_listed;
    char text[LONGEST], *rest;
    int code = ask(device, fact, text);
    if (code != SUCCESS) return code;
    unsigned room = *count;
    int was_listed = has_listed;
    *count = 0;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        int is_fleeting = strstr(line, "once") != NULL;
        if (is_fleeting && was_listed) continue;
        if (*count < room) {
            list[*count] = (Process){0, 0, ~0u, ~0u};
            sscanf(line, "%u %llu", &list[*count].pid, &list[*count].bytes);
            has_listed |= is_fleeting;
        }
        ++*count;
    }
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlInit_v2(void) { return number(NULL, "count", &(unsigned){0}); }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlDeviceGetCount_v2(unsigned *count) { return number(NULL, "count", count); }
int nvmlDeviceGetName(void *d, char *name, unsigned length) { return words(d, "name", name, length); }
int nvmlDeviceGetUUID(void *d, char *uuid, unsigned length) { return words(d, "uuid", uuid, length); }
int nvmlDeviceGetMinorNumber(void *d, unsigned *minor) { return number(d, "minor", minor); }
int nvmlDeviceGetPowerUsage(void *d, unsigned *milliwatts) { return number(d, "power", milliwatts); }
int nvmlDeviceGetEnforcedPowerLimit(void *d, unsigned *milliwatts) { return number(d, "limit", milliwatts); }
int nvmlDeviceGetUtilizationRates(void *d, Use *use) { return number(d, "use", &use->gpu); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    *device = (void *)(intptr_t)(index + 1);
    return number(*device, "minor", &(unsigned){0});
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius) {
    return sensor == 0 ? number(device, "temp", celsius) : INVALID_ARGUMENT;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, Memory *memory) {
    char text[LONGEST];
    if (memory->version != (sizeof *memory | 2 << 24)) return VERSION_MISMATCH;
    int code = ask(device, "memory", text);
    if (code == SUCCESS) sscanf(text, "%llu %llu", &memory->used, &memory->total);
    return code;
}

/* Like a real counter, it moves in steps. The file gives the milliwatts at which it rises. */
int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules) {
    unsigned milliwatts = 0;
    int code = number(device, "energy", &milliwatts);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules = (now.tv_sec * 50ull + now.tv_nsec / 20000000) * milliwatts / 50;
    return code;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, Process *list) {
    return processes(device, "compute", count, list);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(void *device, unsigned *count, Process *list) {
    return processes(device, "graphics", count, list);
}
