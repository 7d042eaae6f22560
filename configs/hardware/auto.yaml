device: auto # the GPU if there is one; or cpu, cuda
devices: 1 # GPUs, or CPU processes, on each machine
nodes: 1 # machines
workers: null # loading processes for each device; null chooses
compile: false # torch.compile
