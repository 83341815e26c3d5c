// This file keeps the overlay, which compiles only inside Miniflux, out of Rootline's module.
module miniflux-overlay

go 1.26.0
