#ifndef SKEL_STATUS_H
#define SKEL_STATUS_H

/* What the C functions that skelc writes return. Each code but the first stands for one of skel's exceptions.
 */
typedef enum skel_code {
  SKEL_OK,
  SKEL_ERROR,
  SKEL_SHAPE_ERROR,
  SKEL_INDEX_ERROR,
  SKEL_DEVICE_ERROR,
  SKEL_ARGUMENT_ERROR,
  SKEL_COMPILE_ERROR,
  SKEL_MEMORY_ERROR,
  SKEL_FILE_ERROR
} skel_code;

typedef struct skel_status {
  skel_code code;
  /* Empty on success. It lasts until this thread's next call of such a function. */
  const char* message;
} skel_status;

/* A function in an object of skelc's. */
typedef struct skel_export skel_export;

#endif
