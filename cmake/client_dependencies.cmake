# What lowdim::client links. An installed lowdim's find_package reads this file too.
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)  # Module mode, and before gRPC: Debian ships no config file.
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
