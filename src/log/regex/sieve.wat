;; The two loops that every byte of a log file goes through. Without JavaScript's bounds checks they run
;; several times as fast. sieve.ts lays out the memory, which starts with the automaton's table.
(module
  (import "sieve" "memory" (memory 1))

  ;; Runs four lanes side by side for up to $count bytes, and stops before a byte at which one would be stuck
  ;; (state 0). Each look-up has to wait for the one before it in its lane, so a single lane would leave the
  ;; processor idle most of the time. $lanes points to the four offsets and then the four states, as i32.
  ;; It updates the states, and returns how many bytes each lane has taken.
  (func (export "runTogether") (param $lanes i32) (param $count i32) (result i32)
    (local $done i32)
    (local $atA i32) (local $atB i32) (local $atC i32) (local $atD i32)
    (local $a i32) (local $b i32) (local $c i32) (local $d i32)
    (local $nextA i32) (local $nextB i32) (local $nextC i32) (local $nextD i32)
    (local.set $atA (i32.load offset=0 (local.get $lanes)))
    (local.set $atB (i32.load offset=4 (local.get $lanes)))
    (local.set $atC (i32.load offset=8 (local.get $lanes)))
    (local.set $atD (i32.load offset=12 (local.get $lanes)))
    (local.set $a (i32.load offset=16 (local.get $lanes)))
    (local.set $b (i32.load offset=20 (local.get $lanes)))
    (local.set $c (i32.load offset=24 (local.get $lanes)))
    (local.set $d (i32.load offset=28 (local.get $lanes)))
    (block $stop
      (loop $byte
        (br_if $stop (i32.ge_u (local.get $done) (local.get $count)))
        (br_if $stop (i32.eqz (local.tee $nextA (i32.load16_u (i32.add (i32.shl (local.get $a) (i32.const 9))
          (i32.shl (i32.load8_u (i32.add (local.get $atA) (local.get $done))) (i32.const 1)))))))
        (br_if $stop (i32.eqz (local.tee $nextB (i32.load16_u (i32.add (i32.shl (local.get $b) (i32.const 9))
          (i32.shl (i32.load8_u (i32.add (local.get $atB) (local.get $done))) (i32.const 1)))))))
        (br_if $stop (i32.eqz (local.tee $nextC (i32.load16_u (i32.add (i32.shl (local.get $c) (i32.const 9))
          (i32.shl (i32.load8_u (i32.add (local.get $atC) (local.get $done))) (i32.const 1)))))))
        (br_if $stop (i32.eqz (local.tee $nextD (i32.load16_u (i32.add (i32.shl (local.get $d) (i32.const 9))
          (i32.shl (i32.load8_u (i32.add (local.get $atD) (local.get $done))) (i32.const 1)))))))
        (local.set $a (local.get $nextA))
        (local.set $b (local.get $nextB))
        (local.set $c (local.get $nextC))
        (local.set $d (local.get $nextD))
        (local.set $done (i32.add (local.get $done) (i32.const 1)))
        (br $byte)))
    (i32.store offset=16 (local.get $lanes) (local.get $a))
    (i32.store offset=20 (local.get $lanes) (local.get $b))
    (i32.store offset=24 (local.get $lanes) (local.get $c))
    (i32.store offset=28 (local.get $lanes) (local.get $d))
    (local.get $done))

  ;; Counts the line ends from $at up to $to, sixteen bytes at a time. It may read up to 15 bytes past $to.
  (func (export "countLines") (param $at i32) (param $to i32) (result i32)
    (local $count i32) (local $ends i32)
    (block $stop
      (loop $block
        (br_if $stop (i32.ge_u (local.get $at) (local.get $to)))
        (local.set $ends (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (i8x16.splat (i32.const 10)))))
        (local.set $at (i32.add (local.get $at) (i32.const 16)))
        ;; Shifts out what lies past $to.
        (if (i32.gt_u (local.get $at) (local.get $to))
          (then (local.set $ends
            (i32.shl (local.get $ends) (i32.add (i32.const 16) (i32.sub (local.get $at) (local.get $to)))))))
        (local.set $count (i32.add (local.get $count) (i32.popcnt (local.get $ends))))
        (br $block)))
    (local.get $count)))
