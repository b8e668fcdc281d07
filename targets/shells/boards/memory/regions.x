/* Every map puts the stack below the data, so that an overflow faults and damages nothing. */
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
__stack_top = _stack_start;
__stack_bottom = _stack_end;
__job_start = ORIGIN(JOB);
__job_end = ORIGIN(JOB) + LENGTH(JOB);
