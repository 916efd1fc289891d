/* A stand-in for libnvidia-ml: one device with one process, whose figures the tests set. */

enum { SUCCESS = 0, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };

struct process { unsigned pid; unsigned long long memory; unsigned instance, compute; };
struct sample { unsigned pid; unsigned long long at; unsigned sm, memory, encoder, decoder; };

int start_error, sample_error, listed_pid, busy_pid, percent;

int nvmlInitWithFlags(unsigned flags) { return start_error; }
const char *nvmlErrorString(int code) { return "a stand-in's error"; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return SUCCESS; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { *device = &percent; return SUCCESS; }

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, struct process *out) {
    *count = 1;
    if (!out) return INSUFFICIENT_SIZE;
    *out = (struct process){.pid = listed_pid};
    return SUCCESS;
}

int nvmlDeviceGetProcessUtilization(void *device, struct sample *out, unsigned *count,
                                    unsigned long long since) {
    if (sample_error) return sample_error;
    if (!percent) return NOT_FOUND;
    *count = 1;
    if (!out) return INSUFFICIENT_SIZE;
    *out = (struct sample){.pid = busy_pid, .at = since + 1, .sm = percent};
    return SUCCESS;
}
