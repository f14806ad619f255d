posse_system_library(csv csv.h)
find_package(nlohmann_json REQUIRED)
posse_component(formats PUBLIC posse::base posse::core
                PRIVATE system::csv nlohmann_json::nlohmann_json)
