unsafe extern "C" {
    safe fn sum_of_squares(count: i32) -> i64;
}

fn main() {
    println!("{}", sum_of_squares(10));
}
